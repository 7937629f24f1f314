"""Lists every file of a net diff as scored or skipped, with the risks of its blocks and lines."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from foreshock.diff_analysis.records import FileAnalysis
from foreshock.features.records import BlockRow
from foreshock.git.records import decode_path
from foreshock.history.line_origin import get_line_number, get_revision_id
from foreshock.scoring.predictor import CommitPrediction, Prediction
from foreshock.scoring.records import BlockRisk, FileRisk, FileStatus, LineRisk, Skipped
from foreshock.training.trainer import TrainedModel

FILE_STATUSES: dict[str, FileStatus] = {"A": "added", "D": "deleted", "R": "renamed"}


@dataclass
class RiskLocations:
    """The risks of a target's files, blocks and lines, with paths and line numbers as of its head."""

    files: list[FileRisk] = field(default_factory=list)
    blocks: list[BlockRisk] = field(default_factory=list)
    lines: list[LineRisk] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def locate_risks(prediction: CommitPrediction) -> RiskLocations:
    """Return the locations of `prediction`, which is that of a net diff, by descending risk."""
    change, locations = prediction.input.change, RiskLocations()
    blocks: dict[int, list[tuple[BlockRow, Prediction]]] = defaultdict(list)
    for row, block_prediction in prediction.blocks:
        blocks[row.revision_id].append((row, block_prediction))
    line_risks: dict[int, dict[int, float]] = defaultdict(dict)
    for origin, risk in sorted(prediction.line_risks.items()):
        line_risks[get_revision_id(origin)][get_line_number(origin)] = risk
    for file, analysis in zip(change.files, change.analysis.files, strict=True):
        revision_id = file.revision_id
        is_unscored = prediction.commit_model.level == "block" and revision_id not in blocks
        if skip_message := analysis.skip_message or ("no blocks for this model" if is_unscored else None):
            locations.skipped.append(Skipped(file.path, skip_message, *_get_status(analysis)))
        if analysis.is_read and not is_unscored:
            file_prediction = prediction.files.get(revision_id, Prediction(0.0, ()))
            _add_file_locations(
                locations,
                analysis,
                file_prediction,
                blocks[revision_id],
                line_risks[revision_id],
                prediction.block_model,
            )
    for risks in (locations.files, locations.blocks, locations.lines):
        risks.sort(key=lambda location: (-location.risk, location.file, location.line))
    return locations


def _get_status(file: FileAnalysis) -> tuple[FileStatus, str | None]:
    """Return the status of `file`, and its old path if it was renamed."""
    return FILE_STATUSES.get(file.diff.status, "modified"), file.diff.source_path


def _add_file_locations(
    locations: RiskLocations,
    file: FileAnalysis,
    prediction: Prediction,
    blocks: list[tuple[BlockRow, Prediction]],
    line_risks: dict[int, float],
    block_model: TrainedModel | None,
) -> None:
    """Append to `locations` the `prediction` of `file`, and the risks of its `blocks` and its lines."""
    file_risk, line_numbers = prediction.risk, list(line_risks)
    hunk_lines = [hunk.new_start + (hunk.new_count > 0) for hunk in file.diff.hunks]
    for row, block in blocks:
        assert block_model is not None
        block_lines = _select_lines_in_block(line_numbers, row)
        first_edited_line = [*_select_lines_in_block(hunk_lines, row), row.start_line][0]
        riskiest_line = max(block_lines, key=line_risks.__getitem__, default=first_edited_line)
        line_risks.update((line, min(line_risks[line], block.risk)) for line in block_lines)
        percentile = int(block_model.compute_percentiles(np.array([block.risk]))[0])
        locations.blocks.append(
            BlockRisk(
                file.path,
                decode_path(row.address),
                row.start_line,
                row.end_line,
                riskiest_line,
                block.risk,
                percentile,
                block.reasons,
            )
        )
        file_risk = max(file_risk, block.risk)
    riskiest_line = max(line_numbers, key=line_risks.__getitem__, default=max([*hunk_lines[:1], 1]))
    locations.files.append(
        FileRisk(file.path, file_risk, riskiest_line, prediction.reasons, *_get_status(file), file.role)
    )
    locations.lines += [LineRisk(file.path, line, min(risk, file_risk)) for line, risk in line_risks.items()]


def _select_lines_in_block(sorted_lines: list[int], block: BlockRow) -> list[int]:
    return sorted_lines[
        bisect_left(sorted_lines, block.start_line) : bisect_right(sorted_lines, block.end_line)
    ]
