"""A repository's role for each path: by `[roles]`, then by `.gitattributes`, then by the path itself."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import pairwise

from foreshock.errors import ForeshockError
from foreshock.git.command import encode_lines
from foreshock.git.object_database import ObjectDatabase
from foreshock.git.records import decode_path
from foreshock.languages.file_roles import FileRole, get_file_role

PathClassifier = Callable[[str], tuple[FileRole, bool]]
"""Maps a path to its role and whether it is excluded."""
RolePatterns = tuple[tuple[str, FileRole], ...]
"""Gitignore-style patterns with their roles. The last match wins."""

ATTRIBUTES_FILE_NAME = ".gitattributes"

_LINGUIST_ATTRIBUTE = re.compile(
    r'^("[^"]+"|[^#\s]\S*).*?\s([-!]?)linguist-(?:generated|vendored)(=false)?', re.MULTILINE
)
_DIFF_RECORD = re.compile(rb":\d+ (\d+) \w+ (\w+) \w+\0([^\0]*)\0|\w+\0")


class PathRoles:
    """Creates the path classifier of any mainline commit. Unmerged changes get that of the commit `tip`."""

    def __init__(
        self,
        objects: ObjectDatabase,
        excluded_patterns: tuple[str, ...],
        role_patterns: RolePatterns,
        tip: str | None,
    ) -> None:
        self._objects, self._tip = objects, tip
        self._excluded_patterns, self._role_patterns = excluded_patterns, role_patterns
        self._last_commit_id: str | None = None
        self._attributes_by_path: dict[str, bytes] = {}

    @cached_property
    def tip_classifier(self) -> PathClassifier:
        """The classifier for unmerged changes, whose own attributes must not hide their files."""
        return self.list_classifiers([self._tip])[0]

    def list_classifiers(self, commit_ids: Sequence[str | None]) -> list[PathClassifier]:
        """Return the classifier with the attributes of each of `commit_ids`. None has no attributes."""
        classifiers: dict[str | None, PathClassifier] = {None: self._get_classifier({})}
        if distinct_ids := list(dict.fromkeys(filter(None, commit_ids))):
            if self._last_commit_id is None:
                self._attributes_by_path = self._objects.read_files_named(
                    distinct_ids[0], ATTRIBUTES_FILE_NAME
                )
                self._last_commit_id = distinct_ids[0]
            classifiers |= self._follow_attributes(self._last_commit_id, distinct_ids)
        return [classifiers[commit_id] for commit_id in commit_ids]

    def _follow_attributes(self, start_id: str, commit_ids: list[str]) -> dict[str | None, PathClassifier]:
        """Diff the attribute files from `start_id` through `commit_ids`, which is cheaper than listing."""
        attributes = dict(self._attributes_by_path)
        classifiers: dict[str | None, PathClassifier] = {start_id: self._get_classifier(attributes)}
        chain = list(dict.fromkeys([start_id, *commit_ids]))
        if len(chain) == 1:
            return classifiers
        output = self._objects.git.run(
            *("diff-tree", "--stdin", "--always", "-r", "-z", "--raw", "--no-abbrev"),
            *("--", f":(glob)**/{ATTRIBUTES_FILE_NAME}"),
            stdin=encode_lines([f"{new_id} {old_id}" for old_id, new_id in pairwise(chain)]),
        )
        index = 0
        for mode, blob, path in _DIFF_RECORD.findall(output):
            if not path:
                index += 1
                classifiers[chain[index]] = classifiers[chain[index - 1]]
                continue
            content = self._objects.read_object(blob.decode()) if mode.startswith(b"100") else None
            attributes[decode_path(path)] = content or b""
            classifiers[chain[index]] = self._get_classifier(attributes)
        self._last_commit_id, self._attributes_by_path = chain[-1], attributes
        return classifiers

    def _get_classifier(self, attributes_by_path: dict[str, bytes]) -> PathClassifier:
        generated_patterns = tuple(
            pattern
            for path in sorted(attributes_by_path, key=lambda path: (len(path), path))
            for pattern in _parse_generated_patterns(path.rpartition("/")[0], attributes_by_path[path])
        )
        return _create_classifier(generated_patterns, self._excluded_patterns, self._role_patterns)


@lru_cache(maxsize=8)
def _create_classifier(
    generated_patterns: tuple[str, ...], excluded_patterns: tuple[str, ...], role_patterns: RolePatterns
) -> PathClassifier:
    match_generated, match_excluded = (
        _compile_patterns(generated_patterns),
        _compile_patterns(excluded_patterns),
    )
    role_matchers = [(_compile_patterns([pattern]), role) for pattern, role in reversed(role_patterns)]

    @lru_cache(maxsize=1 << 16)
    def classify_path(path: str) -> tuple[FileRole, bool]:
        role = next((role for match_role, role in role_matchers if match_role(path)), None)
        if role is None:
            is_generated = match_generated(path)
            role = "generated" if is_generated else get_file_role(path, is_generated is None)
        return role, bool(match_excluded(path))

    return classify_path


@lru_cache(maxsize=1024)
def _parse_generated_patterns(directory: str, attributes: bytes) -> list[str]:
    patterns = []
    text = decode_path(attributes).removeprefix("\ufeff")
    for quoted_pattern, unset_prefix, false_suffix in _LINGUIST_ATTRIBUTE.findall(text):
        pattern = quoted_pattern.strip('"')
        anchored_pattern = pattern.lstrip("/") if "/" in pattern else f"**/{pattern}"
        negation = "!" if unset_prefix or false_suffix else ""
        candidate = f"{negation}/{directory}{'/' if directory else ''}{anchored_pattern}"
        # git ignores an invalid pattern, and one in an old commit cannot be corrected.
        with suppress(ForeshockError):
            _compile_patterns([candidate])
            patterns.append(candidate)
    return patterns


def _compile_patterns(patterns: Sequence[str]) -> Callable[[str], bool | None]:
    """Return a function that gives True or False by the last of `patterns` to match a path, else None."""
    if not patterns:
        return lambda _: None
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(patterns)
    except (ValueError, re.error) as error:
        raise ForeshockError(f"cannot use a path pattern: {error}", "write it as in .gitignore") from error
    return lambda path: spec.check_file(path).include
