"""Plausibility check of the fraction of commits classified as fixes. `score` imports it: keep it light."""

MIN_COMMIT_COUNT = 50
PLAUSIBLE_FIX_RATES = (0.03, 0.6)


def get_fix_rate_warning(fix_count: int, commit_count: int) -> str | None:
    """Return a warning if `fix_count / commit_count` is outside `PLAUSIBLE_FIX_RATES`, otherwise None.

    A `commit_count` below `MIN_COMMIT_COUNT` never produces a warning.
    """
    min_rate, max_rate = PLAUSIBLE_FIX_RATES
    if commit_count < MIN_COMMIT_COUNT or min_rate <= fix_count / commit_count <= max_rate:
        return None
    return (
        f"{fix_count:,} of {commit_count:,} commits read as fixes, which is implausibly "
        f"{'few' if fix_count / commit_count < min_rate else 'many'}. "
        "Check a sample with `foreshock fixes`, and set the rule in foreshock.toml."
    )
