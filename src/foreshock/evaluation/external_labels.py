"""Resolves externally labeled commits in several repositories, and concatenates their feature rows."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

import numpy as np

from foreshock.datasets.branch_commits import load_commit_rows
from foreshock.datasets.label_files import FeatureFile, LabelFile, LabelRow
from foreshock.errors import ForeshockError
from foreshock.git.object_database import ObjectDatabase
from foreshock.io.csv_reader import CsvRow
from foreshock.models.feature_ids import EXTERNAL_FEATURE_PREFIX
from foreshock.models.rows import BoolArray, CommitText, FloatArray, Rows
from foreshock.replication.deepjit.review_features import add_review_features
from foreshock.session.snapshot import HistorySnapshot

MAX_EXAMPLE_IDS = 3


@dataclass(frozen=True)
class LabeledCommits:
    """The `rows` of the label file's commits that the repositories contain, oldest first."""

    rows: Rows
    defective: BoolArray
    is_labeled: BoolArray
    """False where the label is empty."""
    partition: FloatArray
    notes: tuple[str, ...]


def load_labeled_commits(
    snapshots: Sequence[HistorySnapshot], label_file: LabelFile, feature_file: FeatureFile | None = None
) -> LabeledCommits:
    """Load the commits of `label_file` from `snapshots`, and append the columns of `feature_file`."""
    databases = [snapshot.repository.objects for snapshot in snapshots]
    full_ids = _resolve_unique_ids(databases, [label.commit for label in label_file.labels])
    labels: dict[str, LabelRow] = {}
    for label in label_file.labels:
        first = labels.setdefault(full_ids[label.commit], label) if label.commit in full_ids else label
        if (first.defective, first.partition) != (label.defective, label.partition):
            raise _make_conflict_error(label.row, first.row.line_number)

    tables, notes, remaining_ids, merge_count = [], [], set(labels), 0
    for snapshot, objects in zip(snapshots, databases, strict=True):
        if ids := sorted(filter(None, objects.resolve_commit_ids(sorted(remaining_ids)))):
            context = snapshot.context
            commit_rows = load_commit_rows(
                snapshot.datasets, context.mining_config, context.tip, ids, context.reporter
            )
            merge_rows = _build_merge_rows(
                objects, commit_rows, sorted(set(ids).difference(commit_rows.commits))
            )
            table = concatenate_rows([commit_rows, merge_rows])
            tables.append(add_review_features(context.repository, context.store_directory, table))
            remaining_ids.difference_update(ids)
            merge_count += len(merge_rows)
    if not tables:
        raise ForeshockError(
            f"none of the commits in {label_file.name} is in the repositories",
            "name each repository with -C, and fetch all its branches and tags",
        )
    rows = concatenate_rows(tables)
    if missing_ids := [label.commit for label in label_file.labels if label.commit not in full_ids]:
        examples = ", ".join(missing_ids[:MAX_EXAMPLE_IDS]) + ", ..." * (len(missing_ids) > MAX_EXAMPLE_IDS)
        notes.append(
            f"Left out {len(missing_ids):,} of the {len(label_file.labels):,} rows of {label_file.name}, "
            f"because their id is in none of the repositories, or is too short to tell: {examples}"
        )
    if merge_count:
        notes.append(f"Labelled merges, taken as changing nothing themselves: {merge_count:,}.")
    if duplicate_count := len(label_file.labels) - len(missing_ids) - len(rows):
        notes.append(f"Repeated rows of {label_file.name} were counted once: {duplicate_count:,}.")
    if feature_file:
        rows, feature_notes = _add_external_features(databases, rows, feature_file)
        notes += feature_notes
    row_labels = [labels[commit] for commit in rows.commits]
    return LabeledCommits(
        rows,
        np.array([bool(label.defective) for label in row_labels]),
        np.array([label.defective is not None for label in row_labels]),
        np.array([label.partition for label in row_labels]),
        tuple(notes),
    )


def _build_merge_rows(objects: ObjectDatabase, template: Rows, ids: Sequence[str]) -> Rows:
    """Build all-zero rows with the columns of `template` for the merge commits `ids`.

    A merge's changes belong to the merged commits, but a labeled merge still needs a prediction.
    """
    tokens = np.empty(len(ids), object)
    tokens.fill(np.zeros(0, np.uint32))
    return replace(
        template,
        values=np.zeros((len(ids), len(template.columns)), np.float32),
        commits=np.array(ids, object),
        landed_at=np.array([commit.committed_at for commit in objects.read_commits(ids)], np.float64),
        tokens=tokens,
    )


def concatenate_rows(tables: Sequence[Rows]) -> Rows:
    """Concatenate `tables` and sort the rows by merge time. A column that a table lacks is NaN there."""
    columns = tuple(dict.fromkeys(name for table in tables for name in table.columns))
    matrices = [np.full((len(table), len(columns)), np.nan, np.float32) for table in tables]
    for table, matrix in zip(tables, matrices, strict=True):
        matrix[:, [columns.index(name) for name in table.columns]] = table.values
    tokens = [table.tokens for table in tables if table.tokens is not None]
    table_indices = {commit: index for index, table in enumerate(tables) for commit in table.commits}

    def read_texts(ids: Sequence[str]) -> Iterator[CommitText]:
        with ExitStack() as stack:
            streams = []
            for index, table in enumerate(tables):
                table_ids = [commit for commit in ids if table_indices[commit] == index]
                streams.append(stack.enter_context(closing(_stream_texts(table, table_ids))))
            for commit in ids:
                yield next(streams[table_indices[commit]])

    rows = replace(
        tables[0],
        columns=columns,
        values=np.concatenate(matrices),
        commits=np.concatenate([table.commits for table in tables]),
        landed_at=np.concatenate([table.landed_at for table in tables]),
        tokens=np.concatenate(tokens) if len(tokens) == len(tables) else None,
        read_texts=read_texts,
        root_commit_ids=frozenset().union(*(table.root_commit_ids for table in tables)),
    )
    return rows.take(np.lexsort((rows.commits.astype(str), rows.landed_at)))


def _stream_texts(rows: Rows, ids: Sequence[str]) -> Generator[CommitText]:
    assert rows.read_texts is not None
    yield from rows.read_texts(ids)


def _resolve_unique_ids(databases: Sequence[ObjectDatabase], ids: Sequence[str]) -> Mapping[str, str]:
    """Map each of `ids` that matches exactly one commit across `databases` to that commit's full id."""
    matches = zip(ids, *(objects.resolve_commit_ids(ids) for objects in databases), strict=True)
    candidates = {prefix: set(filter(None, full_ids)) for prefix, *full_ids in matches}
    return {prefix: full_ids.pop() for prefix, full_ids in candidates.items() if len(full_ids) == 1}


def _add_external_features(
    databases: Sequence[ObjectDatabase], rows: Rows, file: FeatureFile
) -> tuple[Rows, list[str]]:
    full_ids = _resolve_unique_ids(databases, [row.get_commit_id() for row in file.rows])
    row_indices = {commit: index for index, commit in enumerate(rows.commits)}
    values = np.full((len(rows), len(file.columns)), np.nan, np.float32)
    line_numbers: dict[int, int] = {}
    for row in file.rows:
        if (index := row_indices.get(full_ids.get(row.get_commit_id()))) is not None:
            row_values = np.array(file.parse_values(row), np.float32)
            first_line = line_numbers.setdefault(index, row.line_number)
            if first_line != row.line_number and not np.array_equal(
                values[index], row_values, equal_nan=True
            ):
                raise _make_conflict_error(row, first_line)
            values[index] = row_values
    if not line_numbers:
        raise ForeshockError(f"{file.name} has none of the labelled commits", "check its column `commit`")
    notes = []
    if missing_count := len(rows) - len(line_numbers):
        notes.append(
            f"{file.name} lacks {missing_count:,} of the labelled commits, whose extra features are unknown."
        )
    if file.ignored:
        notes.append(f"Columns of {file.name} not taken as features: {', '.join(file.ignored)}.")
    columns = (*rows.columns, *(EXTERNAL_FEATURE_PREFIX + name for name in file.columns))
    return replace(rows, columns=columns, values=np.hstack([rows.values, values])), notes


def _make_conflict_error(row: CsvRow, first_line: int) -> ForeshockError:
    return row.make_error("commit", f"is also on line {first_line}, which differs", "remove one of the rows")
