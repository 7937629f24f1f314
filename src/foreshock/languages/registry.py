"""Maps a path to its comment syntax, and identifies Terraform files."""

from functools import lru_cache

from foreshock.languages.comments import CommentSyntax, MultilineDelimiter

TERRAFORM_JSON_SUFFIXES = (".tf.json", ".tofu.json", ".tfvars.json")
TERRAFORM_SUFFIXES = (".tf", ".tofu", ".tfvars", ".hcl", *TERRAFORM_JSON_SUFFIXES)
# A Terragrunt include can have any name, so every .hcl file is Terraform unless it has one of these suffixes.
NON_TERRAFORM_SUFFIXES = (
    ".terraform.lock.hcl",
    ".tflint.hcl",
    ".pkr.hcl",
    ".pkrvars.hcl",
    ".nomad.hcl",
    "docker-bake.hcl",
)

_BLOCK_COMMENT = MultilineDelimiter(b"/*", b"*/", is_comment=True)
_TRIPLE_QUOTED = tuple(
    MultilineDelimiter(quotes, quotes, is_comment=False, is_docstring=True) for quotes in (b'"""', b"'''")
)


def _make_c_syntax(*string_delimiters: tuple[bytes, bytes]) -> CommentSyntax:
    strings = (MultilineDelimiter(opener, closer, is_comment=False) for opener, closer in string_delimiters)
    return CommentSyntax(b"//", spans=(_BLOCK_COMMENT, *strings))


_SYNTAXES_BY_EXTENSIONS = {
    "py pyi pyx bzl star": CommentSyntax(b"#", spans=_TRIPLE_QUOTED),
    "c h m mm proto qml scss less glsl ispc sol zig jsonnet": CommentSyntax(b"//", spans=(_BLOCK_COMMENT,)),
    "cc cpp cxx hh hpp hxx inl cu": _make_c_syntax((b'R"(', b')"')),
    "cs java kt kts scala swift": _make_c_syntax((b'"""', b'"""')),
    "groovy gradle dart bicep": _make_c_syntax((b'"""', b'"""'), (b"'''", b"'''")),
    "rs": _make_c_syntax((b'r#"', b'"#')),
    "toml ex exs": CommentSyntax(
        b"#", spans=tuple(span._replace(is_docstring=False) for span in _TRIPLE_QUOTED)
    ),
    "go js jsx mjs cjs ts tsx": _make_c_syntax((b"`", b"`")),
    "php tf tofu tfvars hcl": CommentSyntax(b"#", b"//", spans=(_BLOCK_COMMENT,)),
    "css": CommentSyntax(spans=(_BLOCK_COMMENT,)),
    "sh bash zsh fish rb rake pl pm r yml yaml sls cfg conf ini cmake mk am ac pro pri nix ps1 "
    "pp makefile dockerfile gemfile gitignore": CommentSyntax(b"#", requires_leading_space=True),
    "sql": CommentSyntax(b"--", spans=(_BLOCK_COMMENT,)),
    "lua": CommentSyntax(b"--", spans=(MultilineDelimiter(b"--[[", b"]]", is_comment=True),)),
    "hs elm": CommentSyntax(b"--", spans=(MultilineDelimiter(b"{-", b"-}", is_comment=True),)),
    "clj cljs el lisp scm": CommentSyntax(b";"),
    "erl hrl": CommentSyntax(b"%"),
    "html htm xml xsl vue svg ui": CommentSyntax(
        spans=(MultilineDelimiter(b"<!--", b"-->", is_comment=True),)
    ),
}
COMMENT_SYNTAXES = {
    extension: syntax
    for extensions, syntax in _SYNTAXES_BY_EXTENSIONS.items()
    for extension in extensions.split()
}
NO_COMMENT_SYNTAX = CommentSyntax()


def get_extension(path: str) -> str:
    """Return the lowercase extension of `path` without the dot, or its base name if it has none."""
    return path.rpartition("/")[2].rpartition(".")[2].lower()


def get_language_key(path: str) -> str:
    """Return the extension of `path`, or that of its language if the file's name determines it."""
    name = path.rpartition("/")[2].lower()
    if name == "cmakelists.txt":
        return "cmake"
    stem, extension = name.partition(".")[0], get_extension(name)
    return stem if stem in ("dockerfile", "makefile") and extension not in COMMENT_SYNTAXES else extension


@lru_cache(maxsize=1 << 16)
def get_comment_syntax(path: str) -> CommentSyntax:
    """Return the comment syntax for the extension of `path`, or `NO_COMMENT_SYNTAX` if there is none."""
    return COMMENT_SYNTAXES.get(get_language_key(path), NO_COMMENT_SYNTAX)


def is_terraform(path: str) -> bool:
    """Return whether `path` is a Terraform, OpenTofu or Terragrunt file."""
    return path.endswith(TERRAFORM_SUFFIXES) and not path.endswith(NON_TERRAFORM_SUFFIXES)
