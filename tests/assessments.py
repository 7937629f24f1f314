"""Synthetic assessments for the tests of formatters, comments and the gate."""

from dataclasses import replace

from foreshock.scoring.records import (
    Assessment,
    BlockRisk,
    ChangeRisk,
    CommitRisk,
    FileRisk,
    ModelUsed,
    Reason,
    Skipped,
    Target,
)

REASON = Reason("fresh_lines", "Adds 140 new lines; 9 in 10 changes here add fewer.")


def make_assessment(level="high", percentile=93, files=("main.tf", "app/run.py"), line=31, **fields):
    """Build an assessment of `files`, the first of which has a block. `fields` override its fields."""
    risk = None if percentile is None else 0.31
    assessment = Assessment(
        target=Target("origin/main", 2, False, "2 commits since origin/main"),
        change=ChangeRisk("a" * 40, "b" * 40, risk, percentile, level, (REASON,), "range", 0.08),
        commits=(
            CommitRisk("c" * 40, "Add a runner", 0.1, 50, ()),
            CommitRisk("b" * 40, "Tune it", 0.3, 90, ()),
        ),
        files=tuple(FileRisk(file, 0.27 / rank, line, (REASON,)) for rank, file in enumerate(files, 1)),
        blocks=tuple(
            BlockRisk(file, "resource.aws_instance.runner", line - 9, line + 9, line, 0.24, 95, (REASON,))
            for file in files[:1]
        ),
        lines=(),
        skipped=(Skipped("logo.png", "binary"),),
        model=ModelUsed("default", 1032, 214, "a" * 40),
    )
    return replace(assessment, **fields)


def make_assessment_with_text(text, level="high", copies=2):
    """Build an assessment with `text` in every repository-controlled string, and `copies` of each item."""
    reasons = (Reason("fixes", f"Changes {text} again, and {text}."),) * copies
    assessment = make_assessment(level)
    return replace(
        assessment,
        change=replace(assessment.change, reasons=reasons),
        commits=(CommitRisk("c" * 40, text, 0.1, 50, reasons),) * copies,
        files=(FileRisk(text + "2", 0.2, 3, reasons),) * copies,
        blocks=(BlockRisk(text, text, 1, 9, 3, 0.3, 90, reasons),) * copies,
        skipped=(Skipped(text, f"cannot parse {text}"),) * copies,
        notes=(f"About {text}.",) * copies,
    )
