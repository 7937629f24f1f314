"""Divides the risk of a change among the symbols that it edits."""

from dataclasses import replace

from foreshock.history.changes import Change
from foreshock.history.walker import HistoryWalker
from foreshock.scoring.records import Assessment, SymbolRisk
from foreshock.symbols.changed_symbols import ChangedSymbol, ChangedSymbols
from foreshock.symbols.features import extract_symbol_features
from foreshock.symbols.ranker import load_ranker, predict_shares

MAX_LISTED_ERRORS = 3


def add_symbol_risks(
    assessment: Assessment,
    change: Change,
    changed: ChangedSymbols,
    walker: HistoryWalker,
    root_commit_ids: frozenset[str],
) -> Assessment:
    """Return `assessment` with the `changed` symbols of its net diff `change`, whose blame `walker` has.

    A file's risk rises to that of its riskiest symbol, as it does for a block. `root_commit_ids` selects a
    ranker that was not trained on the repository.
    """
    if assessment.change.risk is None:
        return assessment
    assessment = replace(assessment, notes=(*assessment.notes, *_describe_errors(changed.errors)))
    if not any(edit.symbol for edit in changed.symbols):
        return assessment
    shares = predict_shares(load_ranker(root_commit_ids), extract_symbol_features(change, changed, walker))
    file_risks = {file.file: file.risk for file in assessment.files}
    line_risks = {(line.file, line.line): line.risk for line in assessment.lines}
    symbols = []
    for edit, share in zip(changed.symbols, shares.tolist(), strict=True):
        path, symbol, risk = change.files[edit.file_index].path, edit.symbol, assessment.change.risk * share
        if symbol and path in file_risks:
            line = _find_riskiest_line(edit, path, line_risks)
            symbols.append(
                SymbolRisk(path, symbol.name, symbol.kind, symbol.start_line, symbol.end_line, line, risk, ())
            )
            file_risks[path] = max(file_risks[path], risk)
    files = [replace(file, risk=file_risks[file.file]) for file in assessment.files]
    return replace(
        assessment,
        files=tuple(sorted(files, key=lambda file: -file.risk)),
        symbols=tuple(sorted(symbols, key=lambda symbol: -symbol.risk)),
    )


def _find_riskiest_line(edit: ChangedSymbol, path: str, line_risks: dict[tuple[str, int], float]) -> int:
    return max(
        edit.added_code, key=lambda line: line_risks.get((path, line), 0), default=edit.edited_lines[0]
    )


def _describe_errors(errors: dict[str, str]) -> list[str]:
    if not errors:
        return []
    descriptions = [f"{path} ({error})" for path, error in list(errors.items())[:MAX_LISTED_ERRORS]]
    if len(errors) > MAX_LISTED_ERRORS:
        descriptions.append(f"and {len(errors) - MAX_LISTED_ERRORS:,} more")
    return [f"Not parsed into symbols, so located by hunk: {', '.join(descriptions)}."]
