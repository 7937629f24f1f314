"""Commit message and author properties that features and models use."""

import re
from functools import lru_cache

from foreshock.fix_detection.fix_heuristics import TRAILER_PATTERN
from foreshock.fix_detection.message_type import MAX_MESSAGE_LENGTH, classify_message
from foreshock.fix_detection.pull_requests import unwrap_squash_message
from foreshock.git.records import Commit

_AUTOMATION_IDENTITY = re.compile(
    r"dependabot|renovate|greenkeeper|depfu|pyup|snyk-bot|scala.steward|pre-commit.ci|updatecli|fluxcdbot"
    r"|semantic-release|release-please|release-plz|goreleaser|github[- ]actions|transifex|weblate|crowdin"
    r"|(?:releases?|proposal|dep(?:s|endency|endencies)|updater?|upgrade|bump|version|translations?|l10n)"
    r"(?:[ ._-]?(?:ro)?bot\b|[\w-]{0,20}\[bot\])"
)
_DEPENDENCY_OR_RELEASE_PREFIX = re.compile(r"\w+\((?:deps|deps-dev|release)\)")
_REFERENCE = re.compile(
    r"\w++://\S+|[\w.+-]++@[\w.-]+|\b[A-Z][A-Z0-9]+-\d+|\b(?i:bug|lp|issue|bz)[:#]{0,3}\d+"
    r"|\b(?=[a-f]*\d)[0-9a-f]{7,}\b|\bI[0-9a-f]{8,}\b|[#!]?(?<!\w)v?\d+(?:[-./:T]\d+)*\b"
)
_MULTIWORD_REFERENCE = re.compile(r"\(cherry picked from commit|\b(?i:bug|lp|issue|bz)[:#]? [ :#]?\d+")
_NUMBER_AFTER_KEYWORD = re.compile(r" (?:(?<=[gpezGPEZ:#] )[ :#]?\d|picked from commit)")
"""Occurs in every `_MULTIWORD_REFERENCE`. Its literal prefix makes the search much faster."""
_REFERENCE_CHARACTER = re.compile(r"[\d:@I]")
"""Occurs in every `_REFERENCE`."""
_MAX_WORD_LENGTH = 119


def get_message_type(message: str) -> str:
    """Return the type of `message`, one of `MESSAGE_TYPES`."""
    return classify_message(message).message_type


def is_bot(commit: Commit) -> bool:
    """Return whether dependency or release automation wrote `commit`. A coding agent is not a bot."""
    identity = f"{commit.author_name[:200]} {commit.author_email[:200]}".lower()
    # A self-hosted updater has an arbitrary application name.
    return _is_automation(identity) or bool(
        "[bot]" in identity and _DEPENDENCY_OR_RELEASE_PREFIX.match(commit.message)
    )


@lru_cache(maxsize=1 << 12)
def _is_automation(identity: str) -> bool:
    return bool(_AUTOMATION_IDENTITY.search(identity))


def normalize_message(message: str) -> str:
    """Return `message` without trailers, ids, URLs, email addresses, dates and numbers.

    Those tokens would leak the commit date to a model.
    """
    subject, _, body = unwrap_squash_message(message[:MAX_MESSAGE_LENGTH]).strip().partition("\n")
    text = f"{subject}\n{TRAILER_PATTERN.sub('', body)}"
    if _NUMBER_AFTER_KEYWORD.search(text):
        text = _MULTIWORD_REFERENCE.sub(" ", text)
    words = [
        word if word.isalpha() else _strip_references(word)
        for word in text.split()
        if len(word) <= _MAX_WORD_LENGTH
    ]
    return " ".join(filter(None, words))


@lru_cache(maxsize=1 << 14)
def _strip_references(word: str) -> str:
    return " ".join(_REFERENCE.sub(" ", word).split()) if _REFERENCE_CHARACTER.search(word) else word
