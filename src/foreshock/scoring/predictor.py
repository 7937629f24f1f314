"""Predicts the risk of a commit and of its files, blocks and lines, none of which exceeds the commit's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

import numpy as np

from foreshock.datasets.commit_texts import build_commit_text
from foreshock.datasets.loader import DatasetLoader, deserialize_matrix
from foreshock.features.line_extraction import extract_line_features
from foreshock.features.records import BlockRow, FeatureRows
from foreshock.features.registry import COLUMN_INDICES, COLUMNS
from foreshock.history.line_origin import make_origin
from foreshock.models.base import Explanation
from foreshock.models.logistic import sigmoid
from foreshock.models.pretrained import Submodel, load_submodel
from foreshock.models.registry import get_model_class
from foreshock.models.rows import CommitText, Level, Rows
from foreshock.scoring.change_features import ScoringInput
from foreshock.scoring.reasons.model_inputs import describe_model_inputs
from foreshock.scoring.records import Reason
from foreshock.training.checkpoint_cache import CheckpointCache
from foreshock.training.saved_models import SavedModels
from foreshock.training.trainer import TrainedModel, cap_block_risks

MAX_EXPLAINED_ROWS = 200


@dataclass(frozen=True)
class Prediction:
    """The defect probability of one commit, file or block, and the reasons for it."""

    risk: float
    reasons: tuple[Reason, ...]


@dataclass
class CommitPrediction:
    """The predictions for one commit at every level."""

    input: ScoringInput
    commit_model: TrainedModel
    """The model that produced `commit`. For a block-only model, `commit` is the riskiest block's."""
    commit: Prediction | None = None
    files: dict[int, Prediction] = field(default_factory=dict)
    """Keyed by revision id."""
    blocks: list[tuple[BlockRow, Prediction]] = field(default_factory=list)
    block_model: TrainedModel | None = None
    line_risks: dict[int, float] = field(default_factory=dict)
    """Keyed by line origin."""


class Predictor:
    """Scores commits with `model_name`: its `saved_models` if there are any, else its checkpoint models."""

    def __init__(
        self,
        model_name: str,
        datasets: DatasetLoader,
        checkpoint_cache: CheckpointCache,
        saved_models: SavedModels,
    ) -> None:
        self._datasets, self._checkpoint_cache = datasets, checkpoint_cache
        self._model_class = get_model_class(model_name)
        saved_levels = () if self._model_class.uses_pool else self._model_class.levels
        self.saved_models = {
            level: model for level in saved_levels if (model := saved_models.load_model(model_name, level))
        }
        self._get_checkpoint_model = cache(partial(checkpoint_cache.get_model, model_name))

    def predict_commit(self, commit: ScoringInput) -> CommitPrediction:
        """Predict the risks of `commit`. The result has no risk if none of its files could be analyzed."""
        features, levels = commit.features, self._select_levels(commit)
        prediction = CommitPrediction(commit, self._get_model(levels[0], commit))
        if not any(file.is_read for file in commit.change.files):
            return prediction
        explanation = Explanation()
        if "commit" in levels:
            (prediction.commit,), (explanation,) = self._predict_rows("commit", commit, [features])
        if "block" in levels and features.blocks:
            prediction.block_model = self._get_model("block", commit)
            blocks, _ = self._predict_rows("block", commit, features.blocks)
            prediction.commit = prediction.commit or max(blocks, key=lambda block: block.risk)
            risks = cap_block_risks(np.array([block.risk for block in blocks]), prediction.commit.risk)
            prediction.blocks = [
                (row, replace(block, risk=risk))
                for row, block, risk in zip(features.blocks, blocks, risks.tolist(), strict=True)
            ]
        if prediction.commit and self._model_class.uses_pool:
            self._allocate_risk_by_submodels(prediction, prediction.commit.risk)
        elif prediction.commit and "commit" in levels:
            _allocate_risk_by_attribution(prediction, prediction.commit.risk, explanation)
        return prediction

    def predict_summary(self, commit: ScoringInput) -> CommitPrediction:
        """Predict the risk of `commit` as `predict_commit` does, without its files, blocks and lines."""
        if "commit" not in self._select_levels(commit):
            return self.predict_commit(commit)
        prediction = CommitPrediction(commit, self._get_model("commit", commit))
        if any(file.is_read for file in commit.change.files):
            (prediction.commit,), _ = self._predict_rows("commit", commit, [commit.features])
        return prediction

    def _select_levels(self, commit: ScoringInput) -> list[Level]:
        if self.saved_models:
            return list(self.saved_models)
        if self._model_class.prefers_blocks:
            return ["block" if commit.features.blocks else "commit"]
        return [level for level in self._model_class.levels if level != "line"]

    def _get_model(self, level: Level, commit: ScoringInput) -> TrainedModel:
        return self.saved_models.get(level) or self._get_checkpoint_model(
            level, commit.checkpoint, commit.has_message
        )

    def _predict_rows(
        self, level: Level, commit: ScoringInput, feature_rows: Sequence[FeatureRows | BlockRow]
    ) -> tuple[list[Prediction], list[Explanation]]:
        """Return a prediction for each of `feature_rows`, and the explanations of the riskiest ones."""
        trained, rows = self._get_model(level, commit), self._build_rows(level, commit, feature_rows)
        risks = trained.model.predict(rows)
        # The default model's reasons come from the evidence in the change and its history instead.
        explained_count = 0 if self._model_class.uses_pool else MAX_EXPLAINED_ROWS
        indices = np.argsort(-risks, kind="stable")[:explained_count]
        explanations = trained.model.explain(rows.take(indices)) if explained_count else [Explanation()]
        reasons = {
            index: describe_model_inputs(level, explanation.features, rows.values[index])
            for index, explanation in zip(indices.tolist(), explanations, strict=False)
        }
        predictions = [Prediction(risk, reasons.get(index, ())) for index, risk in enumerate(risks.tolist())]
        return predictions, explanations

    def _build_rows(
        self, level: Level, commit: ScoringInput, feature_rows: Sequence[FeatureRows | BlockRow]
    ) -> Rows:
        change = commit.change

        def read_texts(commit_ids: Sequence[str]) -> Iterator[CommitText]:
            diffs = [file.diff for file in change.analysis.files]
            return (build_commit_text(change.commit.message, diffs) for _ in commit_ids)

        rows = self._datasets.build_rows(level, [change.node] * len(feature_rows), feature_rows)
        return replace(rows, read_texts=read_texts, has_message=commit.has_message)

    @cached_property
    def _file_and_line_submodels(self) -> tuple[Submodel, Submodel]:
        pool_path, root_commit_ids = self._checkpoint_cache.pool_path, self._datasets.root_commit_ids
        file_model = load_submodel("file", root_commit_ids, pool_path)
        line_model = load_submodel("line", root_commit_ids, pool_path)
        assert file_model is not None, "the bundled model has a fold that excludes each training repository"
        assert line_model is not None
        return file_model, line_model

    def _allocate_risk_by_submodels(self, prediction: CommitPrediction, commit_risk: float) -> None:
        """Give each file and line `commit_risk` times its pretrained probability of holding the defect."""
        commit, (file_model, line_model) = prediction.input, self._file_and_line_submodels
        change, rows, columns = commit.change, commit.features.files, COLUMNS["file"]
        values = deserialize_matrix("file", [row.values for row in rows])
        probabilities = sigmoid(file_model.predict_log_odds(columns, values))
        if rows:
            # Condition on at least one file being defective.
            probabilities = probabilities / min(1 - np.prod(1 - probabilities), 1)
        for row, probability in zip(rows, probabilities.tolist(), strict=True):
            prediction.files[row.revision_id] = Prediction(commit_risk * min(probability, 1), ())
        lines = extract_line_features(change, change.analysis.files, rows, commit.walker)
        probabilities = sigmoid(line_model.predict_log_odds(COLUMNS["line"], lines.values))
        for file_index, line_number, probability in zip(
            lines.file_indices, lines.line_numbers, probabilities.tolist(), strict=True
        ):
            origin = make_origin(change.files[file_index].revision_id, line_number)
            prediction.line_risks[origin] = commit_risk * probability


def _allocate_risk_by_attribution(
    prediction: CommitPrediction, commit_risk: float, explanation: Explanation
) -> None:
    """Divide `commit_risk` among files by the line weights in `explanation`, or by size if it has none."""
    rows = prediction.input.features.files
    paths = {file.revision_id: file.path for file in prediction.input.change.files}
    revision_ids = {paths[row.revision_id]: row.revision_id for row in rows}
    line_weights = {
        (path, line): weight
        for (path, line), weight in explanation.lines.items()
        if weight > 0 and path in revision_ids
    }
    values = deserialize_matrix("file", [row.values for row in rows])
    sizes = values[:, COLUMN_INDICES["file"]["fresh_characters"]] + 1
    fractions = dict(zip(revision_ids.values(), (sizes / sizes.sum()).tolist(), strict=False))
    if line_weights:
        fractions, total_weight = dict.fromkeys(fractions, 0.0), sum(line_weights.values())
        for (path, line), weight in line_weights.items():
            prediction.line_risks[make_origin(revision_ids[path], line)] = commit_risk * weight / total_weight
            fractions[revision_ids[path]] += weight / total_weight
    reason = Reason("deepjit", "The network's strongest responses come from lines here.")
    for revision_id, fraction in fractions.items():
        reasons = (reason,) if line_weights and fraction else ()
        prediction.files[revision_id] = Prediction(commit_risk * min(fraction, 1), reasons)
