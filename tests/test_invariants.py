"""Tests the design invariants on generated histories."""

import hashlib
import os
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import foreshock
from cli_runner import export_tables
from foreshock.features import aggregate_cache
from foreshock.features.registry import FEATURES
from foreshock.git import diff_stream
from foreshock.history import blame
from foreshock.mining import miner, workers
from foreshock.models import default
from foreshock.scoring.change_features import extract_commit_features, extract_net_features
from foreshock.scoring.target import TargetOptions, open_target
from histories import HistoryGenerator, generate_history, list_mainline_commits

seeds = st.integers(0, 10_000)
LABEL_COLUMNS = ("defective", "label_known_at")


@pytest.fixture(autouse=True)
def _lower_limits(monkeypatch):
    """Make short histories cross the batch, chunk and cache boundaries that long ones do."""
    monkeypatch.setattr(miner, "COMMIT_BATCH_SIZE", 7)
    monkeypatch.setattr(workers, "MIN_CHUNK_SIZE", 4)
    monkeypatch.setattr(workers, "MAX_CHUNK_SIZE", 20)
    monkeypatch.setattr(diff_stream, "DIFF_BATCH_SIZE", 9)
    monkeypatch.setattr(blame, "SNAPSHOT_INTERVAL", 3)
    monkeypatch.setattr(blame, "MAX_CACHED_LINES", 600)
    monkeypatch.setattr(blame, "MAX_INDEXED_KEYS", 25)
    monkeypatch.setattr(aggregate_cache, "MAX_CACHED_RECORDS", 12)
    monkeypatch.setattr(default, "MIN_COMMITS_FOR_TREES", 3)
    monkeypatch.setattr(default, "COMMITS_PER_TREE", 1)


@settings(max_examples=6)
@given(seeds, st.floats(0.3, 0.95))
def test_truncating_the_mainline_preserves_earlier_rows_labels_and_scores(tmp_path_factory, seed, fraction):
    directory = tmp_path_factory.mktemp("cutoff")
    repo_builder = generate_history(directory / "project", seed, 60, repeat_lines=True, add_metadata=True)
    mainline_ids = list_mainline_commits(repo_builder)
    cutoff = mainline_ids[int(fraction * len(mainline_ids))]
    full, truncated = (
        foreshock.open(repo_builder.path),
        foreshock.open(repo_builder.path, ref=cutoff, store=directory / "truncated"),
    )
    for name in ("commits", "blocks"):
        earlier = truncated.table(name)
        later = full.table(name).head(len(earlier))
        assert earlier.drop(LABEL_COLUMNS).equals(later.drop(LABEL_COLUMNS))
        assert later.filter(earlier["defective"] == 1).equals(earlier.filter(pl.col("defective") == 1))
    links = truncated.table("links")
    assert links.equals(full.table("links").head(len(links)))
    assert full.score(cutoff) == truncated.score(cutoff)


@settings(max_examples=3)
@given(seeds)
def test_truncating_after_the_ignored_revisions_file_preserves_earlier_rows(tmp_path_factory, seed):
    directory = tmp_path_factory.mktemp("ignored")
    repo_builder = generate_history(directory / "project", seed, 30, repeat_lines=True)
    ignored_ids = repo_builder.run_git("rev-list", "--no-merges", "-10", "main")
    cutoff = repo_builder.commit("Ignore commits", {".git-blame-ignore-revs": ignored_ids})
    repo_builder.commit(
        "Fix the values", dict.fromkeys(repo_builder.run_git("ls-files", "*.*[yf]").split(), "")
    )
    earlier = foreshock.open(repo_builder.path, ref=cutoff, store=directory / "truncated").table("commits")
    later = foreshock.open(repo_builder.path).table("commits").head(len(earlier))
    assert earlier.drop(LABEL_COLUMNS).equals(later.drop(LABEL_COLUMNS))
    assert earlier.filter(pl.col("commit").is_in(ignored_ids.split()))["fresh_lines"].to_list() == [0] * 10


@settings(max_examples=3)
@given(seeds)
def test_no_feature_is_an_absolute_date(tmp_path_factory, seed):
    tables_by_shift = []
    for shift in (0, 1000 * 86400):
        repo_builder = generate_history(tmp_path_factory.mktemp("dates"), seed, 1)
        generator = HistoryGenerator(seed)
        generator.timestamp += shift
        repo_builder.run_git("fast-import", "--quiet", "--force", stdin=generator.generate_stream(30))
        project = foreshock.open(repo_builder.path)
        tables_by_shift.append(
            [
                project.table(name).drop("commit", "landed_at", "label_known_at")
                for name in ("commits", "blocks")
            ]
        )
    assert all(original.equals(shifted) for original, shifted in zip(*tables_by_shift, strict=True))


@settings(max_examples=5)
@given(seeds)
def test_results_do_not_depend_on_how_the_store_was_filled(tmp_path_factory, seed):
    directory = tmp_path_factory.mktemp("fill")
    repo_builder = generate_history(directory / "project", seed, 50, repeat_lines=True, add_metadata=True)
    mainline_ids, path = list_mainline_commits(repo_builder), repo_builder.path
    for tip in mainline_ids[:: len(mainline_ids) // 10 + 1]:
        foreshock.open(path, ref=tip, store=directory / "mainline_ids").mine()
    # Each is then force-pushed away: a rewritten tail, and a side branch once taken for the mainline.
    repo_builder.create_branch("rewritten", mainline_ids[len(mainline_ids) * 2 // 3])
    repo_builder.commit("Fix something else", {"other.py": "x = 1\n"})
    repo_builder.switch_branch("main")
    side = repo_builder.run_git("rev-list", "--merges", "-1", "main")
    for store, ref in (("pushed", "rewritten"), ("forwarded", f"{side}^2" if side else "rewritten")):
        foreshock.open(path, ref=ref, store=directory / store).score(ref)
    cold = (
        export_tables(path, store=directory / "cold", jobs=1),
        foreshock.open(path, store=directory / "cold").score(),
    )
    for store in ("cold", "mainline_ids", "pushed", "forwarded"):
        assert (
            export_tables(path, store=directory / store, jobs=3),
            foreshock.open(path, store=directory / store).score(),
        ) == cold


@settings(max_examples=3)
@given(seeds, st.sampled_from(["commit", "block"]))
def test_backtest_risks_equal_score_risks(tmp_path_factory, seed, level):
    project = foreshock.open(generate_history(tmp_path_factory.mktemp("same"), seed, 70).path)
    predictions = project.backtest(level=level).predictions.filter(pl.col("model") == "default")
    compared_count = 0
    for row in predictions.tail(8).iter_rows(named=True):
        assessment = project.score(row["commit"])
        risks = {(block.file, block.block): block.risk for block in assessment.blocks}
        risk = risks[row["file"], row["block"]] if level == "block" else assessment.change.risk
        if risk is not None:
            assert risk == pytest.approx(row["risk"], abs=1e-9)
            compared_count += 1
    assert compared_count


def extract_feature_rows(project, change=None, staged=False):
    def extract_rows(snapshot):
        with open_target(snapshot.context, TargetOptions(change, staged)) as target:
            commits = extract_commit_features(snapshot, target)
            return [commit.features for commit in commits or [extract_net_features(snapshot, target, [])]]

    return project.run(extract_rows)


def drop_message_features(level, values):
    mask = [feature.group != "message" for feature in FEATURES[level]]
    return np.frombuffer(values, np.float32)[mask].tobytes()


@settings(max_examples=6)
@given(seeds)
def test_features_are_equal_for_staged_unmerged_and_merged_changes(tmp_path_factory, seed):
    repo_builder = generate_history(tmp_path_factory.mktemp("path"), seed, 30)
    project = foreshock.open(repo_builder.path, ref="main")
    repo_builder.create_branch("topic")
    edits = {
        path: (repo_builder.path / path).read_text().replace("(", "(1, ", 1).replace('"value', '"new', 2)
        for path in repo_builder.run_git("ls-files").split()[:3]
    }
    repo_builder.stage(edits | {"new.tf": 'variable "x" {\n  default = 1\n}\n'})
    with pytest.MonkeyPatch.context() as patch:
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "Ada")
            patch.setenv(f"GIT_{role}_EMAIL", "ada@example.com")
        patch.setenv("GIT_COMMITTER_DATE", f"@{repo_builder.timestamp + 86400} +0000")
        (staged,) = extract_feature_rows(project, staged=True)
    first = repo_builder.commit("Fix the values")
    second = repo_builder.commit("Add more", {"more.py": "y = 2\n"}, days=0)
    unmerged, assessment = extract_feature_rows(project, "main..topic"), project.score("main..topic")
    assert drop_message_features("commit", staged.values) == drop_message_features(
        "commit", unmerged[0].values
    )
    assert [drop_message_features("block", block.values) for block in staged.blocks] == [
        drop_message_features("block", block.values) for block in unmerged[0].blocks
    ]
    repo_builder.switch_branch("main")
    repo_builder.run_git(
        "merge", "--no-ff", "-m", "Merge pull request #2 from a/topic\n\nFix a crash", "topic"
    )
    assert extract_feature_rows(project, first) + extract_feature_rows(project, second) == unmerged
    assert project.score("HEAD").commits == assessment.commits


@settings(max_examples=5)
@given(seeds)
def test_nested_risks_never_exceed_the_enclosing_risk(tmp_path_factory, seed):
    repo_builder = generate_history(tmp_path_factory.mktemp("parts"), seed, 50)
    assessment = foreshock.open(repo_builder.path).score(f"{list_mainline_commits(repo_builder)[-8]}..main")
    files = {file.file: file.risk for file in assessment.files}
    assert all(
        0 <= risk <= assessment.change.risk <= 1
        for risk in [*files.values(), *(commit.risk or 0 for commit in assessment.commits)]
    )
    for block in assessment.blocks:
        assert block.risk <= files[block.file]
        inside = [
            line
            for line in assessment.lines
            if line.file == block.file and block.start_line <= line.line <= block.end_line
        ]
        assert all(line.risk <= block.risk for line in inside)
    assert all(line.risk <= files[line.file] for line in assessment.lines)


def hash_files(directory):
    files = (
        path
        for path in directory.rglob("*")
        if path.is_file() and "foreshock" not in path.relative_to(directory).parts
    )
    return {path: (path.stat().st_mtime_ns, hashlib.sha256(path.read_bytes()).digest()) for path in files}


@settings(max_examples=3)
@given(seeds)
def test_repository_is_unmodified_and_git_settings_have_no_effect(tmp_path_factory, seed):
    directory = tmp_path_factory.mktemp("read")
    repo_builder = generate_history(directory / "project", seed, 30)
    repo_builder.stage({"staged.py": "z = 3\n"})
    repo_builder.run_git("config", "user.email", "ada@example.com")
    repo_builder.run_git("config", "user.name", "Ada")

    def collect_outputs(store):
        project = foreshock.open(repo_builder.path, store=directory / store)
        staged = replace(project.score(staged=True), notes=())
        return (
            export_tables(repo_builder.path, store=directory / store),
            project.score(committed=True),
            staged,
            project.trace("HEAD", szz="b"),
        )

    clean = collect_outputs("clean")
    sentinel = directory / "sentinel"
    sentinel.write_text(f"#!/bin/sh\ntouch {directory}/ran\n")
    sentinel.chmod(0o755)
    mainline_ids = list_mainline_commits(repo_builder)
    repo_builder.run_git("replace", "--graft", mainline_ids[-2], mainline_ids[0])
    (repo_builder.path / ".git/info/attributes").write_text(
        "*.py -diff\n*.tf diff=sentinel filter=sentinel\n"
    )
    (repo_builder.path / ".gitattributes").write_text("* -diff\n")
    programs = (
        "diff.external diff.sentinel.textconv filter.sentinel.clean core.fsmonitor core.pager gpg.program"
    )
    overrides = dict.fromkeys(programs.split(), str(sentinel)) | {
        "diff.noprefix": "true",
        "diff.algorithm": "patience",
        "diff.renames": "false",
        "diff.renameLimit": "1",
        "diff.interHunkContext": "9",
        "log.decorate": "full",
        "log.showSignature": "true",
        "color.ui": "always",
        "core.quotePath": "false",
        "core.autocrlf": "true",
        "core.bigFileThreshold": "1",
        "i18n.logOutputEncoding": "UTF-16",
    }
    for key, value in overrides.items():
        repo_builder.run_git("config", key, value)
    before = hash_files(repo_builder.path)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {
            "GIT_EXTERNAL_DIFF": os.fspath(sentinel),
            "GIT_DIFF_OPTS": "-u5",
            "LANG": "de_DE",
        }.items():
            patch.setenv(name, value)
        assert collect_outputs("overrides") == clean
        assert foreshock.open(repo_builder.path, store=directory / "overrides").score().target.uncommitted
    assert hash_files(repo_builder.path) == before
    assert not (directory / "ran").exists()
