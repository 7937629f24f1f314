"""The rules that say which whitespace is significant in each language."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from foreshock.languages import literals
from foreshock.languages.registry import get_language_key

_DOUBLE_QUOTED = rb'"(?:\\.|[^"\\])*+"?'
_QUOTED = rb"""%s|'(?:\\.|[^'\\])*+'?""" % _DOUBLE_QUOTED
_STRING = rb'''"""(?:.*?"""|.*)|\'\'\'(?:.*?\'\'\'|.*)|`[^`]*+`?|\b[rRbBfFuUL]{1,2}(?=["'])|%s''' % _QUOTED
# An operator is one token only where its two halves would also be valid, with another meaning.
_WORD_OR_OPERATOR = rb"[\w$\x80-\xff]++|\+\+|--|&&|\|\||[-+|^!=<]=|\\[ \t]|\S"
_REGEX = rb"(?:^|(?<=[=(,:!&|?;{~\[])|(?<=return)|(?<=when)|(?<=if))\s*+(/(?:\\.|\[[^\]]*+\]|[^/\\])++/)"
_MACRO_WITH_PARAMETERS = rb"(?<=define)\s++(\w++\()"


@dataclass(frozen=True)
class WhitespaceRules:
    """How to compare two texts of a language. Whitespace matters inside a token, and not between tokens."""

    token_pattern: re.Pattern[bytes]
    ends_statements_at_newline: bool = True
    continues_lines: bool = False
    """Whether a statement continues after an operator, a comma or an opening bracket."""
    has_significant_indentation: bool = False
    has_optional_punctuation: bool = False
    """Whether a formatter may add trailing commas and exchange single and double quotes."""
    find_literal_lines: Callable[[list[bytes]], literals.LiteralLines] | None = None
    """Finds the multiline literals that the comment lexer cannot, because they have no fixed delimiter."""

    def split_tokens(self, line: bytes) -> list[bytes]:
        """Return the tokens of `line`, which has no comments. Past `MAX_LINE_BYTES` it is one token."""
        if len(line) > literals.MAX_LINE_BYTES:
            return [line.rstrip()]
        if not self.token_pattern.groups:
            return self.token_pattern.findall(line)
        return [match[match.lastindex or 0] for match in self.token_pattern.finditer(line)]


def _compile_tokens(*patterns: bytes) -> re.Pattern[bytes]:
    return re.compile(b"|".join(patterns))


_FREE_FORM = WhitespaceRules(
    _compile_tokens(_MACRO_WITH_PARAMETERS, _STRING, _WORD_OR_OPERATOR), ends_statements_at_newline=False
)
_LINE_ORIENTED = WhitespaceRules(_compile_tokens(_STRING, _WORD_OR_OPERATOR), continues_lines=True)
_SCRIPT = replace(_LINE_ORIENTED, token_pattern=_compile_tokens(_REGEX, _STRING, _WORD_OR_OPERATOR))
_SHELL_WORD = rb"\\$|\|\|?|&&|;;?|(?:%s|\\.|&(?!&)|[^\s|;&\\])++" % _QUOTED
_SHELL = WhitespaceRules(_compile_tokens(_SHELL_WORD), find_literal_lines=literals.find_shell_literals)
_PLAIN_SCALAR = rb"(?=\S)(?:[^\s\[\]{},:]|:(?!\s|$)|,(?![^\[{]{0,200}[\]}])|[ \t]++(?=[^\s\]}:,]))++"
VERBATIM = WhitespaceRules(_compile_tokens(rb"^.*\S"))
"""The rules for an unknown language: only trailing whitespace and blank lines are insignificant."""

_RULES_BY_LANGUAGE_KEYS = {
    "c h cc cpp cxx hh hpp hxx inl m mm cs java dart proto glsl cu ispc sol zig jsonnet json sql": _FREE_FORM,
    "rs": replace(_FREE_FORM, token_pattern=_compile_tokens(_DOUBLE_QUOTED, rb"'\\?.'", _WORD_OR_OPERATOR)),
    "php": replace(_FREE_FORM, find_literal_lines=literals.find_heredocs),
    "kt kts swift bicep lua toml nix erl hrl": _LINE_ORIENTED,
    "go r": replace(_LINE_ORIENTED, token_pattern=_compile_tokens(_STRING, b"<-", _WORD_OR_OPERATOR)),
    "js jsx mjs cjs ts tsx": replace(_SCRIPT, has_optional_punctuation=True),
    "qml groovy gradle ex exs": _SCRIPT,
    "rb rake gemfile pl pm pp": replace(_SCRIPT, find_literal_lines=literals.find_heredocs),
    "tf tofu tfvars hcl": replace(_LINE_ORIENTED, find_literal_lines=literals.find_heredocs),
    "py pyi pyx bzl star": replace(
        _LINE_ORIENTED,
        has_significant_indentation=True,
        has_optional_punctuation=True,
        find_literal_lines=literals.find_string_arguments,
    ),
    "scala hs elm": replace(_LINE_ORIENTED, has_significant_indentation=True),
    "yml yaml sls": WhitespaceRules(
        _compile_tokens(_QUOTED, rb"[-:?](?=\s|$)|[\[\]{},]", _PLAIN_SCALAR),
        has_significant_indentation=True,
        find_literal_lines=literals.find_block_scalars,
    ),
    "sh bash zsh fish ps1 dockerfile": _SHELL,
    "makefile mk am": WhitespaceRules(_compile_tokens(rb"^\t", _SHELL_WORD)),
    "cmake clj cljs el lisp scm": WhitespaceRules(
        _compile_tokens(rb"(?:%s|[^\s()])++|\S" % _DOUBLE_QUOTED), ends_statements_at_newline=False
    ),
    "css scss less": WhitespaceRules(
        _compile_tokens(_QUOTED, rb"""[^\s{};,:>()"']++:?|\S"""), ends_statements_at_newline=False
    ),
    "html htm xml xsl svg ui vue": WhitespaceRules(
        _compile_tokens(_DOUBLE_QUOTED, rb'/>|(?:[^\s<>"/]|/(?!>))++|\S'),
        ends_statements_at_newline=False,
        find_literal_lines=literals.find_preformatted_elements,
    ),
    "md markdown rst adoc tex": WhitespaceRules(_compile_tokens(rb"\S+"), ends_statements_at_newline=False),
}
_RULES = {key: rules for keys, rules in _RULES_BY_LANGUAGE_KEYS.items() for key in keys.split()}


@lru_cache(maxsize=1 << 16)
def get_whitespace_rules(path: str) -> WhitespaceRules:
    """Return the rules for the language of `path`, or `VERBATIM` if it is unknown."""
    return _RULES.get(get_language_key(path), VERBATIM)
