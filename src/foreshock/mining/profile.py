"""The strategy that selects block rows, classifies fixes and labels their causes."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from foreshock.config.settings import ProfileName
from foreshock.diff_analysis.records import CommitAnalysis, SelectedEdit
from foreshock.fix_detection.classifier import FixClassification, FixClassifier
from foreshock.git.object_database import ObjectDatabase
from foreshock.history.changes import Change
from foreshock.history.walker import HistoryWalker
from foreshock.szz.records import FixSearchResult, InducingLine


@dataclass(frozen=True)
class Profile:
    """The default profile. Another profile is a stateless subclass that overrides what differs."""

    name: ClassVar[ProfileName] = "default"
    file_suffix: ClassVar[str] = ""
    """Distinguishes the profile's files in the store directory."""
    default_level: ClassVar[Literal["commit", "block"]] = "commit"
    szz_name: ClassVar[str] = "default"
    """The SZZ variant that makes the profile's default labels."""
    checks_fix_rate: ClassVar[bool] = True
    """Whether an implausible rate of fixes produces a warning."""
    pool_parts: ClassVar[tuple[str, ...]] = ("commit", "block", "file", "line")
    """The submodels of the pretrained model that are trained on this profile's rows."""
    fix_classifier_class: ClassVar[type[FixClassifier]] = FixClassifier

    def select_block_edits(self, analysis: CommitAnalysis) -> list[SelectedEdit]:
        """Return the block edits of `analysis` that get a feature row. Runs in a worker."""
        return [(file, edit) for file in analysis.files for edit in file.block_edits if not edit.is_cosmetic]

    def collect_fix_evidence(
        self, analysis: CommitAnalysis, objects: ObjectDatabase, classification: FixClassification
    ) -> FixSearchResult | None:
        """Return the candidate lines of the fix in `analysis`, or None if it needs none. Runs in a worker."""
        if not classification.fixes_production_code:
            return None
        # Imported here because a warm `score` does not run SZZ.
        from foreshock.szz.candidates import collect_fix_evidence

        return collect_fix_evidence(analysis.commit, analysis.files, objects, classification)

    def find_inducing_lines(
        self, fix: Change, walker: HistoryWalker, search: FixSearchResult | None
    ) -> dict[str, list[InducingLine]]:
        """Return the lines that `fix` blames, for the variants "default" and "ma". Runs in the reducer.

        `search` is the result of `collect_fix_evidence` for the same commit. The default variant's lines
        may include candidates that are not `is_confident`.
        """
        # Imported here because it loads NumPy, which would add a third to a worker's start-up time.
        from foreshock.szz.ranked import MIN_LABEL_PROBABILITY, run_ranked_szz
        from foreshock.szz.variants import run_ma_szz

        ranked_lines = [] if search is None else run_ranked_szz(fix, walker, search, MIN_LABEL_PROBABILITY)
        # A defect that was merged together with its fix never reached the mainline.
        mainline_lines = [
            line
            for line in ranked_lines
            if walker.commits[line.commit_index].mainline_index != fix.node.mainline_index
        ]
        return {"default": mainline_lines, "ma": run_ma_szz(fix, walker)}
