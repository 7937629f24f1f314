"""The default model: a pretrained submodel adapted to the repository's history.

Its log-odds are the sum of the pretrained log-odds, an intercept for the repository's defect rate, linear
coefficients and trees fitted to the residuals, and a TF-IDF model of the repository's tokens. That sum is
then averaged with a curve over size.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from foreshock.errors import ForeshockError
from foreshock.features.content.tokens import MESSAGE_TOKEN_FLAG
from foreshock.models.base import Explanation, Model, State
from foreshock.models.boosting import BoostingParameters, fit_boosted_trees
from foreshock.models.censoring import estimate_detection_probability
from foreshock.models.feature_ids import validate_feature_ids
from foreshock.models.linear import fit_coefficients
from foreshock.models.logistic import LogisticObjective, sigmoid
from foreshock.models.pretrained import Submodel, align_columns, load_submodel
from foreshock.models.rows import FeatureMatrix, FloatArray, Labels, Rows, TargetArray
from foreshock.models.size_prior import SIZE_CURVES, blend_with_size
from foreshock.models.submodel_specs import list_model_columns, select_submodel_name
from foreshock.models.token_model import TokenModel
from foreshock.models.tree_ensemble import TreeEnsemble

MIN_COMMITS_FOR_TREES = 40
COMMITS_PER_TREE = 6
"""Both constants count the commits of the minority class."""
BOOSTING = BoostingParameters(tree_count=0, leaf_count=8, learning_rate=0.04, min_leaf_rows=30, l2_penalty=30)
INTERCEPT_HALF_LIFE_YEARS = 1.0
INTERCEPT_ITERATIONS = 20
GROUP_EXPONENT = 0.5
EXTERNAL_LABEL_TRUST = 2.5
"""Multiplies `slope_spread` and `half_life_years` for a user's labels, which the pool was not trained on."""
SECONDS_PER_COMMON_YEAR = 365 * 86_400
TOKENS_FEATURE_ID = "words"
"""The key of the token model's contribution in an explanation."""


class DefaultModel(Model):
    """A pretrained model that adapts to any amount of history, including none.

    `pool` is the path of a pool file that overrides the bundled one. `most_trees` limits the boosted trees.
    `slope_spread` is the prior standard deviation of changes to the linear coefficients, and
    `level_shrinkage` the L2 penalty on the intercept. `word_weight` multiplies the token model's log-odds.
    `half_life_years` sets the exponential decay of the sample weights. `size_weight` is the fraction of the
    log-odds that comes from size alone, unless the labels are external.
    """

    max_training_rows = 20_000
    uses_pool = True
    submodel: Submodel
    """The pretrained submodel, with the repository's coefficients and trees added."""
    token_model: TokenModel

    def __init__(
        self,
        *,
        seed: int = 0,
        pool: str = "",
        most_trees: int = 200,
        slope_spread: float = 0.015,
        word_weight: float = 0.6,
        level_shrinkage: float = 30.0,
        half_life_years: float = 3.0,
        size_weight: float = 0.3,
    ) -> None:
        super().__init__(seed=seed)
        if min(slope_spread, level_shrinkage, half_life_years) <= 0:
            raise ForeshockError(
                "slope_spread, level_shrinkage and half_life_years must be above 0, "
                f"but are {slope_spread}, {level_shrinkage} and {half_life_years}",
                "set each to a positive number",
            )
        if not 0 <= size_weight <= 1:
            raise ForeshockError(f"size_weight is {size_weight}", "set it to a number from 0 to 1")
        self.size_weight = size_weight
        self.pool = Path(pool) if pool else None
        self.most_trees, self.slope_spread, self.word_weight = most_trees, slope_spread, word_weight
        self.level_shrinkage, self.half_life_years = level_shrinkage, half_life_years

    def fit(self, rows: Rows, labels: Labels) -> Self:
        """Load the pretrained submodel for `rows` and `labels`, adapt it to them and select a threshold."""
        pretrained = load_submodel(select_submodel_name(rows, labels), rows.root_commit_ids, self.pool)
        self.submodel = pretrained or Submodel.create_constant(
            list_model_columns(rows.level, rows.has_message)
        )
        self.token_model = TokenModel.create_empty()
        risks, sample_weights = self.submodel.prior_risks, np.ones(len(self.submodel.prior_risks))
        # Line rows are not stored, and are ranked within a commit, where repositories differ little.
        if len(rows) and rows.level != "line":
            risks, sample_weights = self._adapt_submodel(rows, labels)
        elif rows.level != "line":
            self._shrink_towards_size(rows, labels)
        self.threshold = _select_threshold(risks, sample_weights)
        return self

    def predict(self, rows: Rows) -> FloatArray:
        """Return the defect probability of each of `rows`."""
        return sigmoid(self._predict_log_odds(rows))

    def explain(self, rows: Rows) -> list[Explanation]:
        """Return the log-odds contributions of the features and of the tokens for each of `rows`."""
        feature_terms = self.submodel.compute_contributions(rows.columns, rows.values)
        token_terms = self._predict_token_log_odds(rows).tolist()
        return [
            Explanation(terms | {TOKENS_FEATURE_ID: token_term})
            for terms, token_term in zip(feature_terms, token_terms, strict=True)
        ]

    def get_prior_risks(self) -> FloatArray:
        """Return quantiles of the pretraining rows' risks, shifted by the repository's intercept."""
        return self.submodel.prior_risks

    def get_prior_deciles(self, columns: Sequence[str]) -> FeatureMatrix:
        """Return the deciles of `columns` over the pretraining rows."""
        return self.submodel.get_deciles(columns)

    def state(self) -> State:
        """Return the adapted submodel, the token model and the threshold."""
        arrays = {**self.submodel.to_arrays("part", "all"), **self.token_model.to_arrays()}
        return State(arrays, {"columns": self.submodel.columns, "threshold": self.threshold})

    @classmethod
    def restore(cls, state: State) -> Self:
        """Build a fitted model from `state`."""
        model = cls()
        columns = validate_feature_ids(state.facts["columns"])
        model.submodel = Submodel.from_arrays(state.arrays, "part", "all", columns)
        model.token_model = TokenModel.from_arrays(state.arrays)
        model.threshold = float(state.facts["threshold"])
        return model

    def _predict_log_odds(self, rows: Rows) -> FloatArray:
        return self.submodel.predict_log_odds(rows.columns, rows.values) + self._predict_token_log_odds(rows)

    def _predict_token_log_odds(self, rows: Rows) -> FloatArray:
        return np.zeros(len(rows)) if rows.tokens is None else self.token_model.predict_log_odds(rows.tokens)

    def _fit_residuals(
        self, rows: Rows, labels: Labels, sample_weights: FloatArray, offset: FloatArray
    ) -> None:
        """Add coefficients, trees and tokens that fit `rows` and `labels`, given the log-odds `offset`."""
        pretrained, defective = self.submodel, labels.defective
        targets = defective if labels.soft_labels is None else np.maximum(labels.soft_labels, defective)
        values = align_columns(pretrained.columns, rows.columns, rows.values)
        # Residuals are fitted around the historical defect rate, which `_adapt_submodel` later replaces.
        offset = offset + _fit_intercept(targets, sample_weights, offset, 1.0)
        design = pretrained.linear.standardize_values(values)
        column_means = design.mean(axis=0)
        design -= column_means
        prior_std = np.full(len(column_means), self.slope_spread * _get_trust_factor(labels))
        deltas = fit_coefficients(design, targets, sample_weights, offset, prior_std)
        ensembles = [pretrained.trees, TreeEnsemble.from_constant(-column_means @ deltas)]

        log_odds = offset + design @ deltas
        minority_class_count = min(len(set(rows.commits[mask])) for mask in (defective, ~defective))
        if minority_class_count >= MIN_COMMITS_FOR_TREES and self.most_trees > 0:
            tree_count = min(minority_class_count // COMMITS_PER_TREE, self.most_trees)
            parameters = BOOSTING._replace(tree_count=tree_count)
            trees = fit_boosted_trees(values, targets, sample_weights, log_odds, parameters, self.seed)
            ensembles.append(trees)
            log_odds = log_odds + trees.predict(values)
        if rows.tokens is not None and minority_class_count:
            token_limit = 2 * MESSAGE_TOKEN_FLAG if rows.has_message else MESSAGE_TOKEN_FLAG
            # `log_odds` is in-sample and understates the residuals, so it is averaged with `offset`.
            token_offset = (offset + log_odds) / 2
            token_model = TokenModel.fit(rows.tokens, targets, sample_weights, token_offset, token_limit)
            self.token_model = token_model.scale_coefficients(self.word_weight)
        self.submodel = replace(
            pretrained,
            linear=pretrained.linear.add_coefficients(deltas),
            trees=TreeEnsemble.sum_ensembles(ensembles),
        )

    def _shrink_towards_size(self, rows: Rows, labels: Labels) -> None:
        if labels.observation_days is not None:
            self.submodel = blend_with_size(self.submodel, SIZE_CURVES[rows.level], self.size_weight)
            self.token_model = self.token_model.scale_coefficients(1 - self.size_weight)

    def _adapt_submodel(self, rows: Rows, labels: Labels) -> tuple[FloatArray, FloatArray]:
        """Fit the repository's terms to `rows` and `labels`. Return the rows' risks and sample weights."""
        prior_log_odds = self.submodel.predict_log_odds(rows.columns, rows.values)
        label_weights = _compute_label_weights(rows, labels, sigmoid(prior_log_odds))
        age_years = (rows.landed_at.max() - rows.landed_at) / SECONDS_PER_COMMON_YEAR
        decay = 0.5 ** (age_years / (self.half_life_years * _get_trust_factor(labels)))
        sample_weights = label_weights * decay / decay.mean()
        self._fit_residuals(rows, labels, sample_weights, prior_log_odds)
        self._shrink_towards_size(rows, labels)
        # The intercept is fitted last and to the hard labels, since it calibrates the risk. It is strongly
        # penalized, because the future rate is closer to the pretrained one than the historical rate is.
        log_odds = self._predict_log_odds(rows)
        recent_weights = label_weights * 0.5 ** (age_years / INTERCEPT_HALF_LIFE_YEARS)
        intercept = _fit_intercept(labels.defective, recent_weights, log_odds, self.level_shrinkage)
        prior_risks = self.submodel.prior_risks
        self.submodel = replace(
            self.submodel,
            trees=TreeEnsemble.sum_ensembles([self.submodel.trees, TreeEnsemble.from_constant(intercept)]),
            prior_risks=sigmoid(np.log(prior_risks / (1 - prior_risks)) + intercept),
        )
        return sigmoid(log_odds + intercept), sample_weights


def _get_trust_factor(labels: Labels) -> float:
    return EXTERNAL_LABEL_TRUST if labels.observation_days is None else 1.0


def _compute_label_weights(rows: Rows, labels: Labels, risks: FloatArray) -> FloatArray:
    """Return a weight for each of `rows` that corrects `labels` for censoring and correlation.

    An unfixed row is weighted by the fraction of its observation that is complete, given its prior in
    `risks`. Rows of the same commit are downweighted, because they tend to be fixed together.
    """
    _, groups, group_sizes = np.unique(rows.commits.astype(str), return_inverse=True, return_counts=True)
    detection = estimate_detection_probability(labels)
    censoring_weights = np.where(labels.defective, 1, detection * (1 - risks) / (1 - risks * detection))
    return np.asarray(censoring_weights * group_sizes[groups] ** -GROUP_EXPONENT)


def _fit_intercept(
    targets: TargetArray, sample_weights: FloatArray, offset: FloatArray, l2_penalty: float
) -> float:
    objective = LogisticObjective(np.ones((len(offset), 1)), targets, sample_weights, offset, l2_penalty)
    return float(objective.minimize_loss(INTERCEPT_ITERATIONS, max_step=1, tolerance=1e-14)[0])


def _select_threshold(risks: FloatArray, sample_weights: FloatArray) -> float:
    """Return the threshold that maximizes the expected MCC, with `risks` as the defect probabilities."""
    order = np.argsort(-risks)
    fractions = sample_weights[order] / sample_weights.sum()
    flagged, true_positives = np.cumsum(fractions), np.cumsum(fractions * risks[order])
    covariances = true_positives - flagged * true_positives[-1]
    scaled_mcc = covariances / np.sqrt(np.maximum(flagged * (1 - flagged), 1e-9))
    return float(risks[order][scaled_mcc.argmax()])
