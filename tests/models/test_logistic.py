"""The penalized logistic regression solver, with scikit-learn as the oracle."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from foreshock.models.logistic import LogisticObjective


@pytest.mark.parametrize("convert_design", [np.asarray, np.float32, csr_array])
@pytest.mark.parametrize("options", [{}, {"max_step": 0.5}, {"step_scales": (1, 0.25), "tolerance": 1e-7}])
def test_solver_converges_to_scikit_learn_coefficients(convert_design, options):
    rng = np.random.default_rng(0)
    design, sample_weights = rng.normal(size=(300, 4)), rng.random(300)
    defective = rng.logistic(size=300) < design @ [2, -1, 0, 0.5]
    estimator = LogisticRegression(alpha=2.0, fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    expected = estimator.fit(design, defective, sample_weight=sample_weights).coef_[0]
    objective = LogisticObjective(convert_design(design), defective, sample_weights, np.zeros(300), 2.0)
    assert objective.minimize_loss(20, **options) == pytest.approx(expected, abs=1e-4)


def test_max_step_and_max_iterations_bound_the_coefficients():
    objective = LogisticObjective(np.ones((50, 1)), np.ones(50, bool), np.ones(50), np.full(50, -9.0), 0.01)
    assert objective.minimize_loss(3, max_step=1) == pytest.approx([3])
