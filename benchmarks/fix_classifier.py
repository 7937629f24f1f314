"""Fits the learned fix classifier, and measures it on each human-labelled message set left out of the fit.

    python benchmarks/fix_classifier.py --clones DIR --cache DIR [--write]

Three logistic regressions collapse into one table of weights. The first scores words on weak labels. The
second combines that score with keyword classes and rules on human labels. The third adds the diff's
shape.
"""

import argparse
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import msgspec
import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, precision_recall_fscore_support
from sklearn.model_selection import StratifiedKFold

from fix_training_data import MESSAGE_SETS, read_message_set, read_weak_examples, restore_line_breaks
from foreshock.config.settings import FixSettings
from foreshock.fix_detection import fix_model
from foreshock.fix_detection.classifier import FixClassifier
from foreshock.fix_detection.fix_model import FixModel
from foreshock.fix_detection.message_terms import extract_message_terms, extract_text_terms
from foreshock.git.records import Commit

MIN_REPOSITORIES_PER_TERM = 5
SOURCE_WEIGHTS = {"tracker": 1.0, "trailer": 1.0, "prefix": 1.0, "verb": 0.3}
FIX_FRACTION = 1 / 3
MIN_WEIGHT = 0.03
WEAK_PENALTY = 3.0
PENALTY = 2.0
THRESHOLDS = np.arange(0.2, 0.61, 0.025)
ONE_LINE_EDIT = [
    SimpleNamespace(path="a.c", old_path="a.c", role="code", added_code={1: b"a"}, deleted_code={1: b"b"})
]


def fit_weights(rows, labels, penalty, sample_weights=None):
    """Return the intercept and the weights by term of a logistic regression on the dictionaries `rows`."""
    vectorizer = DictVectorizer()
    matrix = sparse.csr_matrix(vectorizer.fit_transform(rows))
    regression = LogisticRegression(alpha=penalty, max_iter=500).fit(
        matrix, labels, sample_weight=sample_weights
    )
    weights = dict(zip(vectorizer.feature_names_, regression.coef_[0].tolist(), strict=True))
    return float(regression.intercept_[0]), weights


def compute_class_weights(labels):
    """Return the sample weights that give fixes the share `FIX_FRACTION` of `labels` in any message set."""
    return np.where(labels, FIX_FRACTION / labels.mean(), (1 - FIX_FRACTION) / (1 - labels.mean()))


def fit_word_model(examples):
    """Fit word weights on the weak `examples`, with an intercept for each repository and kind of marker."""
    rows = [extract_text_terms(example.message) for example in examples]
    occurrences = {
        (term, example.group.split()[0]) for row, example in zip(rows, examples, strict=True) for term in row
    }
    repository_counts = Counter(term for term, _ in occurrences)
    rows = [
        {term: value for term, value in row.items() if repository_counts[term] >= MIN_REPOSITORIES_PER_TERM}
        | {example.group: 3.0}
        for row, example in zip(rows, examples, strict=True)
    ]
    sample_weights = [SOURCE_WEIGHTS[example.group.split()[1]] for example in examples]
    _, weights = fit_weights(rows, [example.is_fix for example in examples], WEAK_PENALTY, sample_weights)
    return FixModel(0.0, 0.5, {term: weights[term] for term in weights if term in repository_counts})


def fit_message_model(pairs, word_model, threshold=0.5):
    """Fit on the human-labelled `pairs`. They are too few for single words, which `word_model` scores."""
    rows = [
        {term: value for term, value in row.items() if not term.startswith(("word:", "pair:"))}
        | {"weak score": word_model.compute_log_odds(row)}
        for row in (extract_message_terms(message) for message, _ in pairs)
    ]
    labels = np.array([is_fix for _, is_fix in pairs])
    intercept, weights = fit_weights(rows, labels, PENALTY, compute_class_weights(labels))
    scale = weights.pop("weak score")
    for term, weight in word_model.weights.items():
        weights[term] = weights.get(term, 0.0) + scale * weight
    rounded_weights = {
        term: round(weights[term], 2) for term in sorted(weights) if abs(weights[term]) >= MIN_WEIGHT
    }
    return FixModel(round(intercept, 2), threshold, rounded_weights)


def classify_messages(model, pairs):
    """Return the product's classification of each message in `pairs`, as a commit that edits one line."""
    classifier = FixClassifier(FixSettings(), model=model)
    return [
        classifier.classify_commit(Commit("0" * 40, (), "", "", 0, message), ONE_LINE_EDIT)
        for message, _ in pairs
    ]


def select_threshold(pairs, word_model):
    """Return the threshold with the best cross-validated F1 on `pairs`."""
    labels = np.array([is_fix for _, is_fix in pairs])
    probabilities = np.zeros(len(pairs))
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(labels, labels):
        # An explicit marker's probability is at least the model's threshold, so it passes every candidate.
        model = fit_message_model([pairs[index] for index in train], word_model, threshold=1.0)
        results = classify_messages(model, [pairs[index] for index in test])
        probabilities[test] = [result.probability for result in results]
    scores = [
        f1_score(labels, probabilities >= threshold, sample_weight=compute_class_weights(labels))
        for threshold in THRESHOLDS
    ]
    return round(float(THRESHOLDS[np.convolve(scores, np.ones(3), "same").argmax()]), 3)


def fit_model(pairs, word_model, shaped_examples):
    """Fit the message model on `pairs`, then the diff's weights given its score on `shaped_examples`."""
    model = fit_message_model(pairs, word_model, select_threshold(pairs, word_model))
    rows = [
        example.shape
        | {
            example.group: 3.0,
            "message score": model.compute_log_odds(extract_message_terms(example.message)),
        }
        for example in shaped_examples
    ]
    _, weights = fit_weights(rows, [example.is_fix for example in shaped_examples], 1.0)
    model.weights.update({term: round(weights[term], 2) for term in shaped_examples[0].shape})
    return model


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True, help="stores the sampled weak examples")
    parser.add_argument("--write", action="store_true", help="replace the bundled weights")
    options = parser.parse_args()
    examples = read_weak_examples(options.clones, options.cache)
    shaped_examples = [example for example in examples if example.shape]
    word_model = fit_word_model([example for example in examples if not example.shape])
    pairs_by_set = {name: read_message_set(options.clones, name) for name in MESSAGE_SETS}
    training_sets = pairs_by_set | {
        "Levin": [(restore_line_breaks(message), is_fix) for message, is_fix in pairs_by_set["Levin"]]
    }
    print(f"Weak examples: {len(examples):,}, of which {len(shaped_examples):,} with a diff\n")
    print("| Left out | Messages | Threshold | Precision | Recall | F1 |\n|---|--:|--:|--:|--:|--:|")
    for name, pairs in pairs_by_set.items():
        training_pairs = [pair for other in pairs_by_set if other != name for pair in training_sets[other]]
        model = fit_model(training_pairs, word_model, shaped_examples)
        predictions = [result.is_fix for result in classify_messages(model, pairs)]
        scores = precision_recall_fscore_support([label for _, label in pairs], predictions, average="binary")
        print(f"| {name} | {len(pairs):,} | {model.threshold} |", *(f"{score:.3f} |" for score in scores[:3]))
    if options.write:
        model = fit_model(
            [pair for pairs in training_sets.values() for pair in pairs], word_model, shaped_examples
        )
        path = Path(fix_model.__file__).with_name(fix_model.WEIGHTS_FILE)
        path.write_bytes(msgspec.json.format(msgspec.json.encode(model), indent=1) + b"\n")
        print(f"\nWrote {len(model.weights):,} weights with the threshold {model.threshold}")


if __name__ == "__main__":
    main()
