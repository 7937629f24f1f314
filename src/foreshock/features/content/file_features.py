"""Content features of a changed file. Commit, block and line rows inherit them."""

from foreshock.features.content.contexts import FileContentContext
from foreshock.features.declaration import Feature

FILE_CONTENT_FEATURES: tuple[Feature[FileContentContext], ...] = (
    Feature(
        "fresh_lines",
        "size",
        "Substantive added lines",
        lambda context: len(context.file.added_code),
    ),
    Feature(
        "fresh_characters",
        "size",
        "Characters in substantive added lines, excluding whitespace",
        lambda context: context.character_count,
    ),
    Feature(
        "replaced_lines",
        "size",
        "Lines deleted and not moved",
        lambda context: len(context.file.deleted_code),
    ),
    Feature(
        "hunks",
        "size",
        "Hunks in its diff",
        lambda context: len(context.file.diff.hunks),
    ),
    Feature(
        "is_new",
        "file",
        "1 if the commit creates the file",
        lambda context: not context.file.diff.parent_files,
    ),
    Feature("is_code", "file", "1 for production code", lambda context: context.file.role == "code"),
    Feature("is_test", "file", "1 for a test", lambda context: context.file.role == "test"),
    Feature(
        "is_example",
        "file",
        "1 if its path contains example, sample or demo",
        lambda context: any(keyword in context.file.path for keyword in ("xample", "sample", "demo")),
    ),
    Feature(
        "has_blocks",
        "file",
        "1 if it was parsed as Terraform",
        lambda context: context.file.outline is not None,
    ),
    Feature("depth", "file", "Directory depth of its path", lambda context: context.file.path.count("/")),
    Feature(
        "share_of_commit",
        "size",
        "Its fraction of the commit's `fresh_characters`",
        lambda context: context.character_count / max(context.commit_character_count, 1),
    ),
)
