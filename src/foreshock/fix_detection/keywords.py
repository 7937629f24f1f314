"""Keyword sets for classifying commit messages."""


def _parse_keywords(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _inflect_verbs(text: str) -> frozenset[str]:
    """Return the inflected forms of each verb in `text`. Generated non-words are harmless."""
    forms = set()
    for verb in text.split():
        stems = (verb, verb.removesuffix("e"), verb + verb[-1], verb.removesuffix("y") + "i")
        forms |= {verb, verb + "s"} | {stem + suffix for stem in stems for suffix in ("es", "ed", "ing")}
    return frozenset(forms)


def _parse_bigrams(text: str) -> frozenset[tuple[str, ...]]:
    return frozenset(tuple(pair.split("-")) for pair in text.split())


def _map_keywords_to_types(**keywords_by_type: frozenset[str]) -> dict[str, str]:
    return {word: message_type for message_type, words in keywords_by_type.items() for word in words}


FIX_VERBS = _inflect_verbs("fix bugfix hotfix quickfix")
REVERT_VERBS = _inflect_verbs("revert rollback undo backout downgrade")
CORRECTIVE_VERBS = _inflect_verbs("correct repair unbreak rectify workaround") | _parse_keywords(
    "correction corrections"
)
RESOLUTION_VERBS = _inflect_verbs("resolve solve address mitigate patch")
PROBLEM_NOUNS = _parse_keywords(
    "bug bugs issue issues problem problems error errors failure failures conflict"
)

PREFIX_TYPES = _map_keywords_to_types(
    fix=FIX_VERBS | _parse_keywords("bug defect"),
    feature=_parse_keywords("feat feature features enh enhancement"),
    refactor=_parse_keywords("refactor refactoring perf cleanup"),
    upgrade=_parse_keywords("deps dependencies"),
    docs=_parse_keywords("doc docs documentation readme changelog reno releasenotes"),
    test=_parse_keywords("test tests testing e2e autotest autotests"),
    build=_parse_keywords("build ci cmake tox zuul travis configure"),
    style=_parse_keywords("style lint trivial trivialfix pep8 typo nit"),
)
"""The message type that a subject prefix such as `feat:` or `[docs]` declares."""

LEADING_VERB_TYPES = _map_keywords_to_types(
    feature=_inflect_verbs("add implement introduce support create enable allow expose provide extend")
    | _parse_keywords("new initial feature"),
    refactor=_inflect_verbs(
        "refactor rename move simplify clean cleanup extract split reorganize restructure rework rewrite"
        " unify consolidate deprecate port migrate modernize optimize polish tidy reorder convert"
    ),
    upgrade=_inflect_verbs("bump upgrade sync"),
    docs=_inflect_verbs("document clarify explain mention reword"),
    test=_inflect_verbs("test"),
    style=_inflect_verbs("reformat lint silence"),
)

# These mark a subject as maintenance, at any index in it.
MAINTENANCE_KEYWORD_TYPES = _map_keywords_to_types(
    style=_parse_keywords(
        "typo typos spelling misspelling misspellings misspelled misspelt grammatical wording pep8 flake8"
        " pyflakes pylint hacking lint linter linters linting tflint eslint rubocop shellcheck checkov tfsec"
        " sonar fmt gofmt indentation indent cosmetic cosmetics nit nits copyright boilerplate unused mypy"
        " punctuation capitalization capitalisation codestyle spdx indendation identation"
    ),
    docs=_parse_keywords("readme readmes changelog docstring docstrings tfdoc javadoc doxygen manpage rst"),
)
# These match only as the object of the verb: "fix comments", but not "fix parsing of comments".
MAINTENANCE_OBJECT_TYPES = _map_keywords_to_types(
    style=_parse_keywords(
        "formatting whitespace whitespaces warning warnings comment comments grammar spacing typing"
        " deprecation deprecations license licenses licensing"
    ),
    docs=_parse_keywords("doc docs documentation description descriptions notes"),
    test=_parse_keywords(
        "test tests testcase testcases unittest unittests autotest autotests specs fixtures e2e"
    ),
    build=_parse_keywords(
        "build builds compilation compile compiling ci gate tox travis makefile packaging linking"
    ),
)
# These match only as the sole remaining word: "fix format", but not "fix date format".
STANDALONE_MAINTENANCE_TYPES = _map_keywords_to_types(
    style=_parse_keywords("format style styling spaces space"), docs=_parse_keywords("link links")
)

FEATURE_KEYWORDS = _inflect_verbs("support introduce implement") | _parse_keywords(
    "option optional ability new"
)
CLEANUP_VERBS = _inflect_verbs("cleanup refactor simplify deprecate rename")

MODIFICATION_VERBS = _inflect_verbs(
    "improve enhance teach replace use remove update change show switch drop make log"
)
WARNING_BIGRAMS = _parse_bigrams(
    "compile-warning compile-warnings compiler-warning compiler-warnings build-warning build-warnings"
    " deprecation-warning deprecation-warnings fix-warning fix-warnings"
)

WORK_IN_PROGRESS_KEYWORDS = _parse_keywords("review reviews feedback requested wip debug")
STOP_WORDS = _parse_keywords(
    "a an the some more few several various minor small tiny little misc miscellaneous other another further"
    " up for of to in and again final last quick code it this that two couple"
)
PREPOSITIONS = _parse_keywords(
    "in of for on when with to after from by at if while during that so and as about due"
)

# In "fixed IPs" and "fixed size", "fixed" is an adjective.
NOUNS_AFTER_ADJECTIVE_FIXED = _parse_keywords(
    "ip ips size width length point rate number value version key font format list set"
)

STRONG_FAILURE_KEYWORDS = _inflect_verbs(
    "crash segfault deadlock leak hang overflow corrupt"
) | _parse_keywords(
    "regression regressions broken broke wrong wrongly incorrect incorrectly erroneous erroneously mistake"
    " mistakenly accidentally accidental forgot forgotten bug buggy race corruption uninitialized dangling"
    " infinite traceback typeerror keyerror attributeerror valueerror nameerror indexerror importerror"
    " unboundlocalerror"
    " unicodedecodeerror unicodeencodeerror npe nullpointerexception dereference dereferencing bogus faulty"
    " cve properly correctly"
)
"""One of these in a subject is sufficient to classify the commit as a fix."""

CORRECTNESS_ADVERBS = _parse_keywords("properly correctly")
"""These indicate a fix in a subject, but are common in the body of any message."""

FAILURE_BIGRAMS = _parse_bigrams(
    "the-correct use-correct after-free double-free null-pointer of-bounds by-one by-zero not-working"
    " doesnt-work didnt-work dont-fail not-fail work-again syntax-error syntax-errors circular-dependency"
    " dependency-cycle"
)

WEAK_FAILURE_KEYWORDS = _inflect_verbs("fail break") | _parse_keywords(
    "error errors failure failures exception problem problems issue invalid missing missed unexpected"
    " unexpectedly caused causes causing otherwise stuck lost ignored inconsistent unable cannot 500"
)
PREVENTION_VERBS = _inflect_verbs("avoid prevent handle guard catch")
DEFENSIVE_KEYWORDS = (
    PREVENTION_VERBS
    | _inflect_verbs("ensure restore stop check protect escape preserve")
    | _parse_keywords("dont not never only always sure respect honor honour tolerate reset initialize")
)
"""Leading words that are frequent in fixes but also occur in other commits."""

NEGATIONS = _parse_keywords(
    "not no never dont doesnt didnt isnt wasnt werent arent wont cant couldnt shouldnt cannot"
)
CONDITION_KEYWORDS = _parse_keywords("when if while after before unless during even")
