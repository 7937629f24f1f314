"""Fails a change whose risk percentile exceeds its threshold or that has findings, unless it has a waiver."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, get_args

from foreshock.config.settings import FailOn, GateSettings
from foreshock.errors import ForeshockError, make_unknown_name_error
from foreshock.findings.records import SEVERITY_RANKS
from foreshock.scoring.records import Assessment, FileRisk, Gate, Skipped

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def check_gate(
    assessment: Assessment,
    settings: GateSettings,
    fail_above: float | None,
    labels: Sequence[str],
    messages: Sequence[str],
    fail_on: FailOn | None = None,
) -> Gate | None:
    """Apply the gate in `settings` to `assessment`. Return None if neither a threshold nor `fail_on` applies.

    `fail_above` and `fail_on` override the settings of those names. Waivers are read from the pull
    request's `labels` and the commit `messages`.
    """
    if fail_above is not None and not 0 <= fail_above <= 100:
        raise ForeshockError(
            f"{fail_above:g} is not a percentile", "pass --fail-above a number from 0 to 100"
        )
    for limit in (fail_above, settings.fail_above, *settings.paths.values()):
        if limit is not None and 0 < limit < 1:
            raise ForeshockError(
                f"the gate's threshold {limit:g} is a fraction, not a percentile", f"write {100 * limit:g}"
            )
    if fail_on is not None and fail_on not in get_args(FailOn):
        raise make_unknown_name_error("severity", fail_on, get_args(FailOn))
    fail_on = fail_on or settings.fail_on
    default_threshold = settings.fail_above if fail_above is None else fail_above
    threshold, pattern = _find_lowest_threshold(assessment, settings, default_threshold)
    if threshold is None and fail_on is None:
        return None
    percentile = assessment.change.percentile
    severity_ranks = [SEVERITY_RANKS[finding.severity] for finding in assessment.findings]
    gate = Gate(
        threshold,
        failed=False,
        waiver=None,
        pattern=pattern,
        fail_on=fail_on,
        exceeds_threshold=percentile is not None and threshold is not None and percentile > threshold,
        finding_count=sum(rank >= SEVERITY_RANKS[fail_on] for rank in severity_ranks) if fail_on else 0,
    )
    if not gate.exceeds_threshold and not gate.finding_count:
        return gate
    waivers = _detect_waivers(settings, labels, messages)
    if present_waivers := [name for name, is_present in waivers.items() if is_present]:
        return replace(gate, waiver=present_waivers[0])
    # Without a commit there is no pull request or message, so no waiver is possible.
    return replace(gate, failed=True, waivable_by=" or ".join(waivers) if assessment.commits else "")


def _find_lowest_threshold(
    assessment: Assessment, settings: GateSettings, default_threshold: float | None
) -> tuple[float | None, str | None]:
    """Return the lowest threshold among the old and new paths of `assessment`, and its pattern.

    For each path, the last match applies. `default_threshold` applies to a scored file without a match.
    """
    rules = [(_compile_pattern(pattern), pattern) for pattern in reversed(settings.paths)]

    def match_patterns(files: Sequence[FileRisk | Skipped]) -> set[str | None]:
        paths = (path for file in files for path in (file.file, file.old_file) if path)
        return {next((pattern for rule, pattern in rules if rule.match_file(path)), None) for path in paths}

    patterns = match_patterns(assessment.files) | (match_patterns(assessment.skipped) - {None})
    limits: list[tuple[float, str | None]] = [
        (limit, pattern) for pattern, limit in settings.paths.items() if pattern in patterns
    ]
    if default_threshold is not None and (None in patterns or not patterns):
        limits.append((default_threshold, None))
    return min(limits, key=lambda pair: pair[0]) if limits else (None, None)


def _compile_pattern(pattern: str) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    hint = "write it as in .gitignore, without `!`; a threshold of 100 exempts a path"
    try:
        matcher = GitIgnoreSpec.from_lines(
            [re.sub(r"^\./", "/", pattern, count=1) if pattern != "./" else "*"]
        )
    except ValueError as error:
        raise ForeshockError(f"{pattern!r} in gate.paths is not a pattern", hint) from error
    if not any(rule.include for rule in matcher.patterns):
        raise ForeshockError(f"{pattern!r} in gate.paths can match no path", hint)
    return matcher


def _detect_waivers(
    settings: GateSettings, labels: Sequence[str], messages: Sequence[str]
) -> dict[str, bool]:
    """Map each enabled waiver's description to whether it is present in `labels` or `messages`.

    The description omits the trailer's value, which may identify a person.
    """
    waivers = {}
    if label := settings.waiver_label:
        waivers[f"the label {label}"] = label.casefold() in {name.strip().casefold() for name in labels}
    if key := settings.waiver_trailer:
        waivers[f"a {key} trailer with a reason"] = any(_has_trailer(message, key) for message in messages)
    return waivers


def _has_trailer(message: str, key: str) -> bool:
    """Return whether the last paragraph of the body of `message` has a non-empty `key` trailer."""
    paragraphs = re.split(r"\n[ \t\r]*\n", message.strip())
    trailer_pattern = re.compile(rf"^{re.escape(key)}[ \t]*:[ \t]*\S", re.IGNORECASE | re.MULTILINE)
    return len(paragraphs) > 1 and trailer_pattern.search(paragraphs[-1]) is not None
