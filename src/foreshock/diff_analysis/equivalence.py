"""Decides whether lines that are equal without whitespace and comments also behave the same."""

import re
from collections.abc import Sequence

from foreshock.diff_analysis.file_versions import FileVersion
from foreshock.languages.literals import get_indentation

_OPENING_BRACKETS, _CLOSING_BRACKETS = (b"(", b"[", b"{"), (b")", b"]", b"}")
_INCOMPLETE_END = re.compile(rb"(?:[(\[{,=*/%&|.?\\]|(?<!\+)\+|(?<!-)-|=>|\b(?:and|or))$")
_CONTINUATION_START = re.compile(rb"""\s*(?:[)\]}.?:|%]|&&|[-+*/=!<>]=?\s|(?:and|or)\b)""")
_CLAUSE_BOUNDARIES = {(b")", b"{"), (b"else", b"{"), (b"}", b"catch")}
_OPERAND = re.compile(rb"[)\]]|(?!(?:return|yield|in|if|else|and|or|not|is|assert|await|case|for)$)\w+")
_SINGLE_QUOTED = re.compile(rb"""\A'([^'"]*)'\Z""")
_LINE_END = b"\n"


def are_hunk_sides_equivalent(
    old: FileVersion, old_lines: Sequence[int], new: FileVersion, new_lines: Sequence[int]
) -> bool:
    """Return whether replacing `old_lines` of `old` with `new_lines` of `new` is only formatting."""
    old_texts, new_texts = list(map(old.get_text, old_lines)), list(map(new.get_text, new_lines))
    if old_texts == new_texts:
        return True
    if any(b"\r" in text for text in old_texts + new_texts):
        return _split_at_carriage_returns(old, old_lines) == _split_at_carriage_returns(new, new_lines)
    old_tokens, old_starts = _list_statement_tokens(old, old_lines)
    new_tokens, new_starts = _list_statement_tokens(new, new_lines)
    if old_tokens != new_tokens and new.rules.has_optional_punctuation:
        old_tokens, new_tokens = _normalize_punctuation(old_tokens), _normalize_punctuation(new_tokens)
    return old_tokens == new_tokens and all(
        _has_same_nesting(old, old_line, new, new_line)
        for old_line, new_line in zip(old_starts, new_starts, strict=False)
    )


def are_lines_equivalent(old: FileVersion, old_line: int, new: FileVersion, new_line: int) -> bool:
    """Return whether `old_line` of `old` and `new_line` of `new` differ only in formatting."""
    return have_same_tokens(old, old_line, new, new_line) and _has_same_nesting(old, old_line, new, new_line)


def have_same_tokens(old: FileVersion, old_line: int, new: FileVersion, new_line: int) -> bool:
    """Return whether `old_line` of `old` and `new_line` of `new` have the same tokens."""
    old_text, new_text = old.get_text(old_line), new.get_text(new_line)
    if old_text == new_text:
        return True
    if b"\r" in old_text or b"\r" in new_text:
        return _split_at_carriage_returns(old, [old_line]) == _split_at_carriage_returns(new, [new_line])
    return old.list_tokens(old_line) == new.list_tokens(new_line)


def have_same_scope(
    old: FileVersion, old_line: int, new: FileVersion, new_line: int, outer_scope_count: int = 0
) -> bool:
    """Return whether the same headers enclose both lines, apart from the outermost `outer_scope_count`."""
    if not get_indentation(old.get_text(old_line)) and not get_indentation(new.get_text(new_line)):
        return True
    old_headers = old.list_scopes(old_line)[outer_scope_count:]
    new_headers = new.list_scopes(new_line)[outer_scope_count:]
    # A header that was wrapped differently starts with the same text.
    return len(old_headers) == len(new_headers) and all(
        old_header.startswith(new_header) or new_header.startswith(old_header)
        for old_header, new_header in zip(old_headers, new_headers, strict=True)
    )


def _has_same_nesting(old: FileVersion, old_line: int, new: FileVersion, new_line: int) -> bool:
    if not new.rules.has_significant_indentation:
        return True
    if get_indentation(old.get_text(old_line)) == get_indentation(new.get_text(new_line)):
        return True
    if new.get_literal(new_line) is not None or (
        new.rules.continues_lines and _is_continuation(new, new_line)
    ):
        return True
    # Another indentation width keeps the depth of every line.
    return len(old.list_scopes(old_line)) == len(new.list_scopes(new_line))


def _is_continuation(version: FileVersion, line: int) -> bool:
    """Return whether `line` continues a statement, so that its indentation has no meaning."""
    code = version.get_code(line).strip()
    previous_code = version.find_previous_code(line)
    return bool(
        _CONTINUATION_START.match(code)
        or (_INCOMPLETE_END.search(previous_code[-4:]) and not previous_code.endswith((b"...", b"import *")))
        or (code.endswith(b",") and code[:1] in b"\"'")
        or (code[:1] in b"\"'" and previous_code[-1:] in b"\"'" and not version.get_state(line - 1))
    )


def _list_statement_tokens(version: FileVersion, lines: Sequence[int]) -> tuple[list[bytes], list[int]]:
    """Return the tokens of `lines` with a marker between statements, and the line that starts each."""
    rules = version.rules
    tokens: list[bytes] = []
    start_lines: list[int] = []
    brackets: list[bytes] = []
    is_directive = was_literal = False
    for line in lines:
        is_literal = version.get_literal(line) is not None
        if not (line_tokens := version.list_tokens(line)):
            continue
        starts_directive = line_tokens[0] == b"#"
        if not tokens:
            start_lines.append(line)
        elif tokens[-1] == b"\\" and not was_literal:
            tokens.pop()
        elif is_literal or is_directive or starts_directive:
            tokens.append(_LINE_END)
            is_directive = False
        elif rules.ends_statements_at_newline and not (
            rules.continues_lines
            and (
                # Braces enclose statements, except in a language that nests by indentation.
                (brackets and (brackets[-1] != b"{" or rules.has_significant_indentation))
                or _INCOMPLETE_END.search(tokens[-1][-4:])
                or tokens[-1] == b":"
                or (tokens[-1], line_tokens[0]) in _CLAUSE_BOUNDARIES
                or _CONTINUATION_START.match(line_tokens[0] + b" ")
            )
        ):
            if tokens[-1] != b";":
                tokens.append(_LINE_END)
            start_lines.append(line)
        is_directive, was_literal = is_directive or starts_directive, is_literal
        for token in line_tokens:
            if token in _OPENING_BRACKETS:
                brackets.append(token)
            elif token in _CLOSING_BRACKETS:
                del brackets[-1:]
        tokens += line_tokens
    return tokens, start_lines


def _normalize_punctuation(tokens: list[bytes]) -> list[bytes]:
    """Return `tokens` with double quotes, and without the trailing commas that cannot make a tuple."""
    normalized_tokens: list[bytes] = []
    is_comma_optional = [False]
    for token in tokens:
        previous_token = normalized_tokens[-1] if normalized_tokens else b""
        if token in _OPENING_BRACKETS:
            follows_operand = bool(_OPERAND.fullmatch(previous_token))
            # `(a,)` and `x[a,]` hold tuples, but `f(a,)` and `[a,]` do not.
            is_comma_optional.append(token == b"{" or (token == b"(") == follows_operand)
        elif token in _CLOSING_BRACKETS:
            is_optional = is_comma_optional.pop() or token == b"}"
            is_comma_optional = is_comma_optional or [False]
            if previous_token == b"," and is_optional and normalized_tokens[-2:-1] not in ([b","], [b"["]):
                normalized_tokens.pop()
        elif previous_token == b",":
            is_comma_optional[-1] = True
        normalized_tokens.append(_SINGLE_QUOTED.sub(rb'"\1"', token) if token[:1] == b"'" else token)
        if token in _OPENING_BRACKETS and previous_token == b",":
            is_comma_optional[-2] = True
    return normalized_tokens


def _split_at_carriage_returns(version: FileVersion, lines: Sequence[int]) -> list[bytes]:
    """Return the non-blank lines of code in `lines`, of which git sees several as one if CR ends them."""
    return [code.rstrip() for line in lines for code in version.get_code(line).splitlines() if code.strip()]
