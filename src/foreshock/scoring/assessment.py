"""Builds the assessment of a change from the prediction for its net diff."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from foreshock.config.settings import FailOn
from foreshock.models.registry import DEFAULT_MODEL
from foreshock.scoring.change_features import ScoringInput, extract_commit_features, extract_net_features
from foreshock.scoring.change_findings import find_change_findings
from foreshock.scoring.gate import check_gate
from foreshock.scoring.localization import locate_risks
from foreshock.scoring.notes import count_unread_source_files, list_model_notes, list_target_notes
from foreshock.scoring.predictor import CommitPrediction, Predictor
from foreshock.scoring.reasons.locations import add_location_reasons, join_reasons, list_change_reasons
from foreshock.scoring.records import Assessment, ChangeRisk, CommitRisk, ModelUsed, RiskLevel, Skipped
from foreshock.scoring.symbol_risks import add_symbol_risks
from foreshock.scoring.target import ScoringTarget, TargetOptions, open_target
from foreshock.session.snapshot import HistorySnapshot
from foreshock.symbols.changed_symbols import find_changed_symbols

HIGH_PERCENTILE = 85
MEDIUM_PERCENTILE = 60
MIN_NOTABLE_RISK = 0.03
"""A lower risk is `low` at any percentile, which avoids false positives in repositories with few fixes."""


def assess_change(
    snapshot: HistorySnapshot,
    options: TargetOptions,
    model: str = DEFAULT_MODEL,
    fail_above: float | None = None,
    fail_on: FailOn | None = None,
    plan_paths: Sequence[Path] = (),
) -> Assessment:
    """Score the target that `options` select, with `model` as trained on `snapshot`.

    `fail_above` and `fail_on` override the gate's settings. `plan_paths` name Terraform plans in JSON.
    """
    context = snapshot.context
    predictor = Predictor(model, snapshot.datasets, snapshot.models, snapshot.saved_models)
    with open_target(context, options, plan_paths) as target:
        commits = extract_commit_features(snapshot, target)
        net_change = extract_net_features(snapshot, target, commits)
        messages = [commit.change.commit.message for commit in commits]
        findings = find_change_findings(snapshot, target, net_change, messages, plan_paths)
        assessment = replace(
            _assess_risks(snapshot, target, net_change, commits, predictor), findings=findings
        )
    labels = context.pull_request.labels if context.pull_request else ()
    gate = check_gate(assessment, context.settings.gate, fail_above, labels, messages, fail_on)
    return replace(assessment, gate=gate)


def _assess_risks(
    snapshot: HistorySnapshot,
    target: ScoringTarget,
    net_change: ScoringInput,
    commits: list[ScoringInput],
    predictor: Predictor,
) -> Assessment:
    prediction = _add_change_reasons(snapshot, predictor.predict_commit(net_change))
    locations, model = locate_risks(prediction), prediction.commit_model
    skipped = [*locations.skipped, *_list_unread_files(target)]
    model_notes = list_model_notes(snapshot, model, bool(predictor.saved_models), commits)
    assessment = Assessment(
        target=target.describe(),
        change=_build_change_risk(target, prediction),
        commits=tuple(
            _build_commit_risk(
                prediction
                if commit is net_change
                else _add_change_reasons(snapshot, predictor.predict_summary(commit))
            )
            for commit in commits
        ),
        files=tuple(locations.files),
        blocks=tuple(locations.blocks),
        lines=tuple(locations.lines),
        skipped=tuple(sorted(skipped, key=lambda file: file.file)),
        model=ModelUsed(
            model.name, model.training_row_count, model.defective_row_count, model.checkpoint.commit
        ),
        notes=(*list_target_notes(target, net_change), *(model_notes if net_change.change.files else ())),
    )
    change, walker = net_change.change, net_change.walker
    changed = find_changed_symbols(change, walker.objects)
    assessment = add_symbol_risks(assessment, change, changed, walker, snapshot.datasets.root_commit_ids)
    return add_location_reasons(assessment, change, changed.symbols, walker, snapshot.history)


def _list_unread_files(target: ScoringTarget) -> list[Skipped]:
    """Return the edited files of the work tree of `target` that were not staged, and so have no diff."""
    if not (target.pending_tree and target.pending_tree.unread_files):
        return []
    base_files = target.pending_tree.objects.list_files(target.base) if target.base else {}
    return [
        Skipped(path, reason, "modified" if path in base_files else "added")
        for path, reason in target.pending_tree.unread_files.items()
    ]


def _add_change_reasons(snapshot: HistorySnapshot, prediction: CommitPrediction) -> CommitPrediction:
    if prediction.commit is None:
        return prediction
    reasons = list_change_reasons(prediction.input.change, prediction.input.walker, snapshot.history)
    return replace(
        prediction,
        commit=replace(prediction.commit, reasons=join_reasons(prediction.commit.reasons, reasons)),
    )


def _build_change_risk(target: ScoringTarget, prediction: CommitPrediction) -> ChangeRisk:
    head, model, overall = (
        None if target.pending_tree else target.head,
        prediction.commit_model,
        prediction.commit,
    )
    has_read_code = any(file.is_read and file.role == "code" for file in prediction.input.change.files)
    # The risk of the remaining files would understate a change whose only source files are unread.
    if overall is None or (not has_read_code and count_unread_source_files(target, prediction.input)):
        return ChangeRisk(target.base, head, None, None, "not-assessed", (), target.kind, None)
    percentile = int(model.compute_percentiles(np.array([overall.risk]), for_changes=True)[0])
    level: RiskLevel = "low"
    if overall.risk >= MIN_NOTABLE_RISK and percentile >= MEDIUM_PERCENTILE:
        level = "high" if percentile >= HIGH_PERCENTILE else "medium"
    median_risk = model.get_median_change_risk()
    return ChangeRisk(
        target.base, head, overall.risk, percentile, level, overall.reasons, target.kind, median_risk
    )


def _build_commit_risk(prediction: CommitPrediction) -> CommitRisk:
    commit = prediction.input.change.commit
    if prediction.commit is None:
        return CommitRisk(commit.id, commit.subject, None, None, ())
    risk = prediction.commit.risk
    percentile = int(prediction.commit_model.compute_percentiles(np.array([risk]))[0])
    return CommitRisk(commit.id, commit.subject, risk, percentile, prediction.commit.reasons)
