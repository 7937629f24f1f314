"""The six classifiers of Begoug et al., MSR 2024. All except naive Bayes use balanced class weights.

With balanced weights a risk is a score, not a calibrated probability, and 0.5 is the decision boundary.
"""

from typing import Any, ClassVar, override

import numpy as np

from foreshock.models.base import NamedArrays
from foreshock.models.lightgbm_loader import import_lightgbm
from foreshock.models.logistic import sigmoid
from foreshock.models.rows import FeatureMatrix, FloatArray
from foreshock.models.serialization import require_finite
from foreshock.models.tree_ensemble import TreeEnsemble
from foreshock.replication.terraform_study.classifier_base import ParameterGrid, StudyModel


class NaiveBayesModel(StudyModel):
    """Gaussian naive Bayes (`nb`)."""

    parameter_grid: ClassVar[ParameterGrid] = {"var_smoothing": (1e-9, 1e-3, 1e-1)}

    @staticmethod
    @override
    def create_estimator(seed: int) -> Any:
        from sklearn.naive_bayes import GaussianNB

        return GaussianNB()

    @staticmethod
    @override
    def export_arrays(estimator: Any, values: FeatureMatrix) -> NamedArrays:
        prior_log_odds = np.diff(np.log(estimator.class_prior_))
        return {"means": estimator.theta_, "variances": estimator.var_, "odds": prior_log_odds}

    @override
    def load_arrays(self, arrays: NamedArrays, feature_count: int) -> None:
        self.means = require_finite(arrays["means"], 2, feature_count)
        self.variances = require_finite(arrays["variances"], 2, feature_count)
        self.prior_log_odds = require_finite(arrays["odds"], 1)
        if not np.all(self.variances > 0):
            raise ValueError("the array `variances` has a value that is not positive")

    @override
    def compute_risks(self, values: FeatureMatrix) -> FloatArray:
        return sigmoid(self.prior_log_odds + self.compute_contributions(values).sum(axis=1))

    @override
    def compute_contributions(self, values: FeatureMatrix) -> FloatArray:
        deviances = (values[:, None] - self.means) ** 2 / self.variances + np.log(self.variances)
        return np.asarray((deviances[:, 0] - deviances[:, 1]) / 2)


class LogisticRegressionModel(StudyModel):
    """L2-penalized logistic regression (`lr`)."""

    parameter_grid: ClassVar[ParameterGrid] = {"alpha": (1.0, 10.0, 0.1)}

    @staticmethod
    @override
    def create_estimator(seed: int) -> Any:
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(class_weight="balanced", max_iter=2000)

    @staticmethod
    @override
    def export_arrays(estimator: Any, values: FeatureMatrix) -> NamedArrays:
        return {
            "weights": estimator.coef_[0],
            "intercept": estimator.intercept_,
            "means": values.mean(axis=0),
        }

    @override
    def load_arrays(self, arrays: NamedArrays, feature_count: int) -> None:
        self.coefficients = require_finite(arrays["weights"], feature_count)
        self.intercept = require_finite(arrays["intercept"], 1)
        self.means = require_finite(arrays["means"], feature_count)

    @override
    def compute_risks(self, values: FeatureMatrix) -> FloatArray:
        return sigmoid(self.intercept + (values * self.coefficients).sum(axis=1))

    @override
    def compute_contributions(self, values: FeatureMatrix) -> FloatArray:
        return np.asarray((values - self.means) * self.coefficients)


class _TreeModel(StudyModel):
    @staticmethod
    @override
    def export_arrays(estimator: Any, values: FeatureMatrix) -> NamedArrays:
        trees = [_convert_tree(member.tree_) for member in getattr(estimator, "estimators_", [estimator])]
        return TreeEnsemble.sum_ensembles(trees, 1 / len(trees)).to_arrays("trees")

    @override
    def load_arrays(self, arrays: NamedArrays, feature_count: int) -> None:
        self.trees = TreeEnsemble.from_arrays(arrays, "trees", feature_count)

    @override
    def compute_risks(self, values: FeatureMatrix) -> FloatArray:
        # Leaf values are float32. Their rounding error must not push a tied vote above the threshold.
        return self.trees.predict(values).round(6)

    @override
    def compute_contributions(self, values: FeatureMatrix) -> FloatArray:
        return self.trees.compute_contributions(values)


class DecisionTreeModel(_TreeModel):
    """A single decision tree (`dt`)."""

    parameter_grid: ClassVar[ParameterGrid] = {"max_depth": (6, 3, 12), "min_samples_leaf": (1, 10)}

    @staticmethod
    @override
    def create_estimator(seed: int) -> Any:
        from sklearn.tree import DecisionTreeClassifier

        return DecisionTreeClassifier(class_weight="balanced", random_state=seed)


class RandomForestModel(_TreeModel):
    """A random forest (`rf`)."""

    parameter_grid: ClassVar[ParameterGrid] = {"min_samples_leaf": (3, 15)}

    @staticmethod
    @override
    def create_estimator(seed: int) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(class_weight="balanced", random_state=seed)


class ExtraTreesModel(_TreeModel):
    """Extremely randomized trees (`et`)."""

    parameter_grid: ClassVar[ParameterGrid] = {"min_samples_leaf": (3, 15)}

    @staticmethod
    @override
    def create_estimator(seed: int) -> Any:
        from sklearn.ensemble import ExtraTreesClassifier

        return ExtraTreesClassifier(class_weight="balanced", random_state=seed)


class LightGBMModel(_TreeModel):
    """Gradient-boosted trees (`lightgbm`)."""

    parameter_grid: ClassVar[ParameterGrid] = {"num_leaves": (31, 7), "learning_rate": (0.1, 0.03)}

    @staticmethod
    @override
    def create_estimator(seed: int) -> Any:
        # Without subsampling the seed has no effect, and the study's repeated runs would be identical.
        return import_lightgbm().LGBMClassifier(
            class_weight="balanced",
            subsample=0.8,
            subsample_freq=1,
            colsample_bytree=0.8,
            random_state=seed,
            deterministic=True,
            force_row_wise=True,
            n_jobs=1,
            verbose=-1,
        )

    @staticmethod
    @override
    def export_arrays(estimator: Any, values: FeatureMatrix) -> NamedArrays:
        return TreeEnsemble.from_lightgbm(estimator.booster_).to_arrays("trees")

    @override
    def compute_risks(self, values: FeatureMatrix) -> FloatArray:
        return sigmoid(self.trees.predict(values))


def _convert_tree(tree: Any) -> TreeEnsemble:
    """Convert the scikit-learn `tree` to an ensemble that predicts the defect rate of a leaf."""
    node_indices = np.arange(tree.node_count)
    is_leaf = tree.children_left < 0
    left, right = (
        np.where(is_leaf, node_indices, side) for side in (tree.children_left, tree.children_right)
    )
    defect_rates = tree.value[:, 0, 1] / tree.value[:, 0].sum(axis=1)
    features = np.where(is_leaf, 0, tree.feature)
    return TreeEnsemble.from_fields([0], features, tree.threshold, is_leaf, left, right, defect_rates)
