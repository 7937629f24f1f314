"""DeepJIT's tokenization, training, explanations and serialization."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from foreshock.errors import ForeshockError
from foreshock.evaluation.metrics import compute_auc
from foreshock.models.base import State
from foreshock.models.registry import ModelSpec, get_model_class
from foreshock.models.rows import ChangedLine, CommitText, FileText, Labels, Rows

torch = pytest.importorskip("torch")

from foreshock.replication.deepjit import tokenizer  # noqa: E402
from foreshock.replication.deepjit.corpus import UNKNOWN_TOKEN  # noqa: E402
from foreshock.replication.deepjit.hardware import select_precision  # noqa: E402

VARIANTS = ("deepjit", "deepjit-msg", "deepjit-code", "deepjit-combined")
SMALL_SETTINGS = {
    "dimensions": 12,
    "filters": 8,
    "hidden": 16,
    "learning_rate": 0.01,
    "epochs": 8,
    "precision": "float32",
}
CLEAN_LINES = (
    "total = total + price",
    "return items[0]",
    "log.info(name)",
    "for item in items:",
    "close(handle)",
)
DEFECTIVE_LINE = "eval(request.body)"


def make_file_text(path, *texts):
    return FileText(path, [ChangedLine(True, number, text) for number, text in enumerate(texts, 1)])


def make_commit_rows(signal, row_count=240, seed=0):
    """Return `row_count` rows whose labels depend only on `signal`: "message", "code" or "feature"."""
    rng = np.random.default_rng(seed)
    defective = rng.random(row_count) < 0.3
    texts = {}
    for index, is_defective in enumerate(defective):
        lines = list(rng.choice(CLEAN_LINES, 5))
        if is_defective and signal == "code":
            lines[index % 5] = DEFECTIVE_LINE
        message = f"{'Hurried' if is_defective and signal == 'message' else 'Careful'} work on the parser"
        texts[f"{seed}-{index}"] = CommitText(
            message, [make_file_text("a.py", *lines), make_file_text("b.py", CLEAN_LINES[index % 5])]
        )
    feature = rng.normal(size=row_count) + 5 * (defective & (signal == "feature"))
    rows = Rows(
        "commit",
        ("given_haste",),
        feature[:, None].astype(np.float32),
        np.array(list(texts), object),
        np.arange(row_count, dtype=float),
        read_texts=lambda ids: map(texts.__getitem__, ids),
    )
    return rows, Labels(defective)


def fit_model(name="deepjit", signal="code", seed=0, **settings):
    return (
        ModelSpec(name, SMALL_SETTINGS | settings, seed).build_model("commit").fit(*make_commit_rows(signal))
    )


def test_message_tokenizer_stems_and_drops_stop_words_trailers_ids_and_dates():
    message = (
        "Updates the parsers. They weren't running\n\nSince 2013-01-14, see a46fe8d400 and bug 1099267.\n\n"
        "Closes-Bug: #1099267\nChange-Id: Ia46fe8d400793caaabbfc71b7fa5f0cbb8c6d24b\n"
        "Signed-off-by: A <a@b.c>\n"
    )
    assert tokenizer.tokenize_message(message, 64) == ["updat", "parser", "n't", "run", "sinc", "see"]


def test_line_tokenizer_adds_marker_and_normalizes_numbers_and_ids():
    line = ChangedLine(False, 1, "v2 = f(0xFF, 3.5e-2, 10L) or 'cb5d900c5de' or face")
    expected = "<deleted> v2 = f ( <num> , <num> , <num> ) or ' <num> ' or face"
    assert tokenizer.tokenize_line(line, 99) == expected.split()
    assert tokenizer.tokenize_line(line._replace(added=True), 3) == ["<added>", "v2", "="]


def test_truncation_prefers_added_lines():
    mixed = [
        ChangedLine(added, index, f"line{index}") for index, added in enumerate([False, False, True, True])
    ]
    text = CommitText(
        "",
        [
            make_file_text("one", "x"),
            FileText("none", []),
            FileText("two", mixed),
            make_file_text("late", "y"),
        ],
    )
    selected = tokenizer.select_files(text, tokenizer.SequenceLimits(message=9, files=2, lines=3, tokens=9))
    assert selected == [FileText("two", [mixed[0], mixed[2], mixed[3]]), make_file_text("one", "x")]


def test_tokenization_is_cached_across_folds_and_variants():
    rows, labels = make_commit_rows("code", 40)
    requested_ids = []
    recording_rows = replace(rows, read_texts=lambda ids: requested_ids.extend(ids) or rows.read_texts(ids))
    for name, indices in zip(VARIANTS, (np.arange(30), np.arange(10, 40)), strict=False):
        ModelSpec(name, SMALL_SETTINGS).build_model("commit").fit(
            recording_rows.take(indices), labels.take(indices)
        ).predict(recording_rows)
    assert sorted(requested_ids) == sorted(rows.commits)


def test_vocabulary_requires_three_training_occurrences():
    rows, labels = make_commit_rows("code", 60)
    extra = {"0-0": ["thrice twice"], "0-1": ["thrice twice", "thrice"], "0-59": ["newest"] * 3}

    def read_texts(ids):
        return (CommitText("", [make_file_text("a.py", "x", *extra.get(commit_id, []))]) for commit_id in ids)

    model = (
        ModelSpec("deepjit", SMALL_SETTINGS)
        .build_model("commit")
        .fit(replace(rows, read_texts=read_texts), labels)
    )
    hashes = np.array(
        [tokenizer.hash_token(word) for word in ("thrice", "twice", "newest", "never")], np.uint64
    )
    assert (model.vocabularies[1].encode_tokens(hashes) == UNKNOWN_TOKEN).tolist() == [
        False,
        True,
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("name", "signals"),
    list(zip(VARIANTS, ["message code", "message", "code", "message code feature"], strict=True)),
)
def test_each_variant_uses_only_its_inputs(name, signals):
    for signal in ("message", "code", "feature"):
        rows, labels = make_commit_rows(signal, seed=1)
        score = compute_auc(labels.defective, fit_model(name, signal).predict(rows))
        assert score > 0.95 if signal in signals else score < 0.62, signal


def test_risk_is_calibrated_despite_weighted_loss():
    rows, labels = make_commit_rows("nothing", seed=1)
    assert fit_model(signal="nothing").predict(rows).mean() == pytest.approx(
        labels.defective.mean(), abs=0.08
    )


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_training_is_deterministic_for_a_seed(precision):
    rows, _ = make_commit_rows("code", seed=1)
    before = torch.get_rng_state()
    first, repeated, other = (
        fit_model(seed=seed, precision=precision, epochs=2).predict(rows) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, repeated)
    assert not np.array_equal(first, other)
    assert torch.equal(torch.get_rng_state(), before)


def test_early_stopping_restores_best_epoch():
    model = fit_model(signal="nothing", epochs=100)
    best_epoch = int(np.argmin(model.validation_losses)) + 1
    assert len(model.validation_losses) == best_epoch + 5
    rows, _ = make_commit_rows("nothing", seed=1)
    assert np.array_equal(model.predict(rows), fit_model(signal="nothing", epochs=best_epoch).predict(rows))


def test_defective_line_has_highest_attribution():
    rows, labels = make_commit_rows("code", 30, seed=1)
    for index, explanation in enumerate(fit_model().explain(rows)):
        if labels.defective[index]:
            assert max(explanation.lines, key=explanation.lines.get) == ("a.py", index % 5 + 1)


def test_combined_model_attributes_risk_to_features():
    rows, labels = make_commit_rows("feature", 30, seed=1)
    weights = np.array(
        [
            explanation.features["given_haste"]
            for explanation in fit_model(VARIANTS[3], "feature").explain(rows)
        ]
    )
    assert weights[labels.defective].min() > 0 > np.median(weights[~labels.defective])


@pytest.mark.parametrize("name", VARIANTS)
def test_serialized_model_preserves_predictions_and_contains_no_text(name):
    model, (rows, _) = fit_model(name, epochs=1), make_commit_rows("code", 10, seed=1)
    arrays, facts = safetensors.numpy.save(dict(model.state().arrays)), json.dumps(model.state().facts)
    assert not any(word in arrays + facts.encode() for word in (b"request", b"parser"))
    restored = get_model_class(name).restore(State(safetensors.numpy.load(arrays), json.loads(facts)))
    assert np.array_equal(restored.predict(rows), model.predict(rows))
    assert (restored.threshold, restored.explain(rows)) == (model.threshold, model.explain(rows))


def test_restore_rejects_corrupt_arrays():
    state = fit_model("deepjit-combined", epochs=1).state()
    for name, array in state.arrays.items():
        for corrupt in (array[:-1], np.full(array.shape, np.nan)):
            with pytest.raises(ValueError, match=r"finite|vocabulary"):
                get_model_class("deepjit-combined").restore(
                    State({**state.arrays, name: corrupt}, state.facts)
                )


@pytest.mark.parametrize("name", VARIANTS)
def test_predict_handles_empty_large_and_undecodable_commits(name):
    texts = [
        CommitText("", []),
        CommitText("\udcff " + "word, " * 2_000_000, [make_file_text("\udcff", "x" * 10_000_000, "\udcff")]),
        CommitText("many", [make_file_text(str(index), "x = 1") for index in range(10_000)]),
    ]
    rows = replace(
        make_commit_rows("code", 3)[0],
        read_texts=lambda ids: (texts[int(commit_id[-1])] for commit_id in ids),
    )
    model = fit_model(name, epochs=1)
    for subset in (rows, rows.take(np.array([0])), rows.take(np.zeros(0, int))):
        risk = model.predict(subset)
        assert len(risk) == len(model.explain(subset)) == len(subset)
        assert np.all((risk > 0) & (risk < 1))


def test_fit_accepts_commits_without_tokens():
    rows, labels = make_commit_rows("code", 20)
    empty_rows = replace(rows, read_texts=lambda ids: (CommitText("", []) for _ in ids))
    assert (
        np.ptp(
            ModelSpec("deepjit", SMALL_SETTINGS)
            .build_model("commit")
            .fit(empty_rows, labels)
            .predict(empty_rows)
        )
        < 1e-6
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"filters": 0},
        {"lines": 2},
        {"dropout": 1},
        {"precision": "int8"},
        {"l2": "nan"},
        {"lines": 2000, "tokens": 2000},
    ],
)
def test_out_of_range_setting_error_names_the_setting(settings):
    with pytest.raises(ForeshockError, match=next(iter(settings))):
        ModelSpec("deepjit", settings).build_model("commit")


@pytest.mark.parametrize(
    ("capabilities", "device", "expected"),
    [
        ({"avx512_bf16": True}, "cpu", torch.bfloat16),
        ({"avx512_bf16": True}, "cuda", torch.float32),
        ({"avx512_bf16": False}, "cpu", torch.float32),
        ({}, "cpu", torch.float32),
    ],
)
def test_auto_precision_selects_bfloat16_only_with_native_support(
    monkeypatch, capabilities, device, expected
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    assert select_precision("auto", torch.device(device)) == expected


def test_unavailable_cuda_device_raises_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ForeshockError, match="no CUDA device"):
        fit_model(device="cuda")


@pytest.mark.parametrize("library", ["torch", "nltk"])
def test_missing_deep_extra_reports_install_command_and_baselines_load(monkeypatch, library):
    for module in list(sys.modules):
        if module.startswith(("foreshock.replication.deepjit.", f"{library}.")):
            monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, library, None)
    assert get_model_class("jit").levels == ("commit",)
    with pytest.raises(ForeshockError, match=r"pip install .*\[deep\]"):
        get_model_class("deepjit")
