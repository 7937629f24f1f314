"""L2-penalized logistic regression with an offset, solved by Newton's method.

Written with NumPy alone, because importing SciPy's solvers takes longer than a warm score.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foreshock.models.rows import FloatArray, TargetArray

CONJUGATE_GRADIENT_ITERATIONS = 12


def sigmoid(log_odds: FloatArray) -> FloatArray:
    """Convert `log_odds` to probabilities without overflow."""
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


@dataclass(frozen=True)
class LogisticObjective:
    """The weighted log loss of the log-odds `offset + design @ coefficients`, plus an L2 penalty."""

    design: Any
    """A NumPy matrix or a SciPy sparse array. Matrix products are computed in its dtype."""
    defective: TargetArray
    sample_weights: FloatArray
    offset: FloatArray
    l2_penalty: FloatArray | float
    """The precision of a zero-mean normal prior: one for all coefficients, or one for each."""

    def compute_loss(self, coefficients: FloatArray) -> float:
        """Return the penalized loss at `coefficients`."""
        log_odds = self._compute_log_odds(coefficients)
        log_loss = self.sample_weights @ (np.logaddexp(0, log_odds) - log_odds * self.defective)
        return float(log_loss + np.sum(self.l2_penalty * coefficients**2) / 2)

    def minimize_loss(
        self,
        max_iterations: int,
        *,
        max_step: float = np.inf,
        step_scales: Sequence[float] = (),
        tolerance: float = 0.0,
    ) -> FloatArray:
        """Return the coefficients after at most `max_iterations` Newton steps from zero.

        A full step can overshoot, so it is scaled down until no component exceeds `max_step`. If
        `step_scales` is not empty, a line search multiplies it by the scale with the lowest loss.
        Iteration stops when every component of a step is below `tolerance`.
        """
        coefficients = np.zeros(self.design.shape[1])
        for _ in range(max_iterations):
            step = self._compute_newton_step(coefficients)
            step_size = np.abs(step).max(initial=0)
            if step_size < tolerance:
                break
            step /= max(1, step_size / max_step)
            if step_scales:
                losses = [self.compute_loss(coefficients + step * scale) for scale in step_scales]
                step *= step_scales[int(np.argmin(losses))]
            coefficients += step
        return coefficients

    def _compute_log_odds(self, coefficients: FloatArray) -> FloatArray:
        return np.asarray(self.offset + self.design @ coefficients.astype(self.design.dtype))

    def _compute_newton_step(self, coefficients: FloatArray) -> FloatArray:
        design, risks = self.design, sigmoid(self._compute_log_odds(coefficients))
        residuals = (self.sample_weights * (self.defective - risks)).astype(design.dtype)
        negative_gradient = residuals @ design - self.l2_penalty * coefficients
        variances = self.sample_weights * risks * (1 - risks)
        if not isinstance(design, np.ndarray):
            return self._solve_conjugate_gradient(variances, negative_gradient)
        weighted_design = design * np.sqrt(variances, dtype=design.dtype)[:, None]
        hessian = weighted_design.T @ weighted_design + self.l2_penalty * np.eye(len(coefficients))
        return np.asarray(np.linalg.solve(hessian, negative_gradient), np.float64)

    def _solve_conjugate_gradient(self, variances: FloatArray, negative_gradient: FloatArray) -> FloatArray:
        """Approximate the Newton step for a sparse design, whose Hessian is too large to form."""
        step, residual, direction = np.zeros(len(negative_gradient)), negative_gradient, negative_gradient
        for _ in range(CONJUGATE_GRADIENT_ITERATIONS):
            if (squared_norm := residual @ residual) < 1e-12:
                break
            product = self.design.T @ (variances * (self.design @ direction)) + self.l2_penalty * direction
            step_length = squared_norm / (direction @ product)
            step, residual = step + step_length * direction, residual - step_length * product
            direction = residual + (residual @ residual) / squared_norm * direction
        return step
