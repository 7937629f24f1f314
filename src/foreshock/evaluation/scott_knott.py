"""The Scott-Knott effect size difference test (Tantithamthavorn et al., TSE 2019), in its parametric form."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from foreshock.models.rows import FloatArray

NEGLIGIBLE_EFFECT_SIZE = 0.2
"""Two samples share a rank if Cohen's d is below this value."""
TOLERANCE = 1e-12


def compute_scott_knott_ranks(samples: Mapping[str, Sequence[float]]) -> dict[str, int]:
    """Rank `samples` from 1 for the highest mean. The result is empty if any has fewer than two values."""
    if not samples or any(len(values) < 2 for values in samples.values()):
        return {}
    arrays = {name: np.asarray(values, np.float64) for name, values in samples.items()}
    names = sorted(arrays, key=lambda name: -round(arrays[name].mean() / TOLERANCE))
    return {name: rank for rank, group in enumerate(_partition_samples(names, arrays), 1) for name in group}


def _partition_samples(names: list[str], samples: Mapping[str, FloatArray]) -> Iterator[list[str]]:
    """Split the sorted `names` at the maximum between-group variance until each effect size is negligible."""
    if _is_effect_negligible(samples[names[0]], samples[names[-1]]):
        yield names
        return
    means = np.array([samples[name].mean() for name in names])
    cumulative_deviations = np.cumsum(means - means.mean())[:-1]
    left_sizes = np.arange(1, len(names))
    between_group_variances = cumulative_deviations**2 / (left_sizes * (len(names) - left_sizes))
    split_index = int(np.argmax(between_group_variances)) + 1
    yield from _partition_samples(names[:split_index], samples)
    yield from _partition_samples(names[split_index:], samples)


def _is_effect_negligible(first: FloatArray, second: FloatArray) -> bool:
    variance = (first.var() * len(first) + second.var() * len(second)) / (len(first) + len(second) - 2)
    return bool(
        abs(first.mean() - second.mean()) < max(NEGLIGIBLE_EFFECT_SIZE * np.sqrt(variance), TOLERANCE)
    )
