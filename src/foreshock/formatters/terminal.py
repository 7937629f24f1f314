"""Escapes untrusted text for terminals and CI logs, and fits it to the terminal's width."""

import re
import shutil
import unicodedata

MIN_WIDTH, DEFAULT_WIDTH, MAX_WIDTH = 40, 100, 110
MIN_SUBJECT_LENGTH = 24
_NON_PRINTABLE_ASCII = re.compile(r"[^ -~]")
_INVISIBLE_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")
_LOG_COMMAND = re.compile(r"(^\s*:|##)(?=:|\[|vso\[)")


def get_terminal_width() -> int:
    """Return the column count to wrap at: the terminal's, within limits, or `DEFAULT_WIDTH` for a pipe."""
    return min(max(shutil.get_terminal_size((DEFAULT_WIDTH, 0)).columns, MIN_WIDTH), MAX_WIDTH)


def format_subject_line(prefix: str, subject: str, suffix: str = "") -> str:
    """Join `prefix`, the escaped `subject` and `suffix`, truncating `subject` to fit the terminal's width."""
    max_length = max(get_terminal_width() - len(prefix) - len(suffix), MIN_SUBJECT_LENGTH)
    escaped = escape_text(subject[: max_length + 1])
    if len(escaped) > max_length:
        escaped = f"{escaped[: max_length - 1]}…"
    return f"{prefix}{escaped}{suffix}".rstrip()


def escape_text(text: str) -> str:
    """Escape control characters, bidirectional overrides and CI log commands in `text`."""
    return _LOG_COMMAND.sub(r"\1\\", _NON_PRINTABLE_ASCII.sub(_escape_character, text))


def _escape_character(match: re.Match[str]) -> str:
    character = match[0]
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    return ascii(character)[1:-1] if unicodedata.category(character) in _INVISIBLE_CATEGORIES else character
