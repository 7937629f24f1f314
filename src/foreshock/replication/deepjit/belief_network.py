"""The DeepJIT paper's baseline `dbnjit`, which uses only change metrics."""

import warnings
from itertools import pairwise
from typing import Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import BernoulliRBM, MLPClassifier

from foreshock.models.base import Explanation, Model, State
from foreshock.models.logistic import sigmoid
from foreshock.models.rows import FloatArray, Labels, Rows
from foreshock.models.serialization import require_finite
from foreshock.replication.deepjit.change_metrics import ChangeMetrics, select_uncensored_rows

HIDDEN_UNITS = (20, 12, 12)
FINE_TUNING_ITERATIONS = 30


class BeliefNetworkModel(Model):
    """Yang et al.'s deep belief network: stacked restricted Boltzmann machines and a logistic classifier."""

    levels = ("commit",)
    uses_reviews = True
    metrics: ChangeMetrics
    weights: list[FloatArray]
    biases: list[FloatArray]

    def fit(self, rows: Rows, labels: Labels) -> Self:
        """Undersample the uncensored `rows`, pretrain each layer, and fine-tune the network on `labels`."""
        rows, defective = select_uncensored_rows(rows, labels, "dbnjit")
        self.threshold = float(defective.mean())
        self.metrics = ChangeMetrics.fit_nonempty(rows, "dbnjit")
        rng = np.random.default_rng(self.seed)
        negatives, positives = (rng.permutation(np.flatnonzero(mask)) for mask in (~defective, defective))
        class_size = min(len(negatives), len(positives))
        balanced = rng.permutation(np.concatenate([negatives[:class_size], positives[:class_size]]))
        inputs, defective = sigmoid(self.metrics.transform(rows)[balanced]), defective[balanced]

        network = MLPClassifier(
            HIDDEN_UNITS,
            "logistic",
            solver="lbfgs",
            alpha=0.1,
            max_iter=1,
            warm_start=True,
            random_state=self.seed,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(inputs, defective)  # One iteration allocates the layers.
            activations = inputs
            for layer_index, unit_count in enumerate(HIDDEN_UNITS):
                weights, biases = _pretrain_layer(activations, unit_count, self.seed)
                network.coefs_[layer_index], network.intercepts_[layer_index] = weights, biases
                activations = sigmoid(activations @ weights + biases)
            network.set_params(max_iter=FINE_TUNING_ITERATIONS).fit(inputs, defective)
        self.weights, self.biases = network.coefs_, network.intercepts_
        # Prior correction: undersampling balanced the classes, and this restores the base rate.
        self.biases[-1] += np.log(len(positives) / len(negatives))
        return self

    def predict(self, rows: Rows) -> FloatArray:
        """Return the defect probability of each of `rows`."""
        return self._compute_risks(self.metrics.transform(rows))

    def explain(self, rows: Rows) -> list[Explanation]:
        """Return for each of `rows` the decrease in risk when each feature is set to its training mean."""
        values = self.metrics.transform(rows)
        ablated = np.column_stack(
            [self._compute_risks(values * mask) for mask in 1 - np.eye(values.shape[1])]
        )
        return self.metrics.build_explanations(self._compute_risks(values)[:, None] - ablated)

    def state(self) -> State:
        """Return the layers, the threshold and the scaler."""
        arrays = {"threshold": np.array([self.threshold])}
        for index, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            arrays |= {f"weights.{index}": weights, f"biases.{index}": biases}
        return self.metrics.extend_state(State(arrays, {}))

    @classmethod
    def restore(cls, state: State) -> Self:
        """Build a fitted model from `state`."""
        model = cls()
        model.metrics = ChangeMetrics.from_state(state)
        shapes = list(enumerate(pairwise([len(model.metrics.columns), *HIDDEN_UNITS, 1])))
        model.weights = [require_finite(state.arrays[f"weights.{index}"], *shape) for index, shape in shapes]
        model.biases = [require_finite(state.arrays[f"biases.{index}"], shape[1]) for index, shape in shapes]
        model.threshold = require_finite(state.arrays["threshold"], 1).item()
        return model

    def _compute_risks(self, values: FloatArray) -> FloatArray:
        activations = sigmoid(values)
        for weights, biases in zip(self.weights, self.biases, strict=True):
            activations = sigmoid(activations @ weights + biases)
        return activations[:, 0]


def _pretrain_layer(inputs: FloatArray, unit_count: int, seed: int) -> tuple[FloatArray, FloatArray]:
    """Return the weights and biases of an RBM with `unit_count` units, standardized over `inputs`.

    On non-binary inputs, unscaled activations are almost constant and vanish over three layers.
    """
    machine = BernoulliRBM(unit_count, learning_rate=0.01, n_iter=10, random_state=seed)
    weights = machine.fit(inputs).components_.T
    weights = weights / np.maximum((inputs @ weights).std(axis=0), 1e-6)
    return weights, -(inputs @ weights).mean(axis=0)
