"""Code metrics of a Terraform block's expressions: operations, values and references."""

from collections.abc import Callable, Collection

from foreshock.features.content.metric_factories import (
    declare_attribute_summaries,
    declare_item_summaries,
    declare_metric,
    declare_summaries,
    make_attribute_getter,
    make_metric_getter,
)
from foreshock.features.declaration import Feature
from foreshock.languages.terraform.blocks import BlockContent


def _count_calls(names: Collection[bytes], called_names: list[bytes]) -> int:
    return sum(map(called_names.count, names))


def _make_call_counter(*names: bytes) -> Callable[[BlockContent], float]:
    return lambda content: _count_calls(names, content.metrics.items.function_names)


def _count_deprecated_calls(content: BlockContent) -> float:
    names, metrics = (b"list", b"map"), content.metrics
    return _count_calls(names, metrics.items.function_names) - _count_calls(names, metrics.type_constructors)


def _declare_reference_count(
    kind: str, study_suffix: str, target: str, deviation: str = ""
) -> Feature[BlockContent]:
    return declare_metric(
        f"{kind}_references",
        f"numImplicitDependent{study_suffix}",
        f"References to {target}",
        lambda content: content.metrics.items.dependency_kinds.count(kind),
        deviation,
    )


_OPERATIONS = (
    *declare_attribute_summaries("comparisons", "ComparisonOperators", "Comparison operators"),
    *declare_attribute_summaries("logical_operators", "LogiOpers", "Logical and, or and not"),
    *declare_attribute_summaries(
        "arithmetic_operators", "MathOperations", "Arithmetic operators, unary minus included"
    ),
    *declare_attribute_summaries(
        "conditions",
        "Conditions",
        "Conditional expressions, and the `if` of a loop or template",
        "A template's `if` counts once, not twice",
    ),
    *declare_attribute_summaries("loops", "Loops", "`for` expressions and directives"),
    *declare_attribute_summaries(
        "complexity", "MccabeCC", "1 + conditions + loops, summed over the attributes", total="sumMccabeCC"
    ),
    *declare_attribute_summaries("calls", "FunctionCall", "Function calls, type constructors included"),
    *declare_item_summaries("arguments", "argument_counts", "Params", "Arguments of function calls", "call"),
    declare_metric(
        "lookup_calls",
        "numLookUpFunctionCall",
        "Calls of `lookup`",
        _make_call_counter(b"lookup"),
    ),
    declare_metric(
        "guard_calls",
        "numDebuggingFunctions",
        "Calls of `try`, `can` and `type`",
        _make_call_counter(b"try", b"can", b"type"),
    ),
    declare_metric(
        "deprecated_calls",
        "numDeprecatedFunctions",
        "Calls of the removed functions `list` and `map`",
        _count_deprecated_calls,
        "The valid types `list(…)` and `map(…)` do not count",
    ),
)

_VALUES = (
    *declare_attribute_summaries("tuples", "Tuples", "Tuples, those made by `for` included"),
    *declare_item_summaries(
        "tuple_elements",
        "tuple_element_counts",
        "ElemTuples",
        "Elements of tuples",
        "tuple",
    ),
    *declare_attribute_summaries("objects", "Objects", "Objects, those made by `for` included"),
    *declare_item_summaries(
        "object_entries",
        "object_entry_counts",
        "ElemObjects",
        "Entries of objects",
        "object",
    ),
    *declare_summaries(
        "templates",
        make_attribute_getter("templates"),
        "Quoted strings with an interpolation or directive",
        "attribute",
        total="numTemplateExpression",
        mean="avgTemplateExpression",
    ),
    *declare_summaries(
        "heredocs",
        make_attribute_getter("heredocs"),
        "Heredocs, each of which counts as one string",
        "attribute",
        deviation="A lower-case marker starts a heredoc too",
        total="numHereDocs",
        mean="avgHereDocs",
    ),
    *declare_item_summaries(
        "heredoc_lines",
        "heredoc_line_counts",
        "LinesHereDocs",
        "Lines in heredocs",
        "heredoc",
    ),
    declare_metric(
        "literals",
        "numLiteralExpression",
        "Strings, numbers, `true`, `false` and `null`",
        lambda content: sum(content.metrics.per_attribute.literals),
    ),
    declare_metric(
        "strings",
        "numStringValues",
        "Strings and runs of plain text in templates",
        lambda content: len(content.metrics.items.strings),
    ),
    *declare_summaries(
        "string_length",
        lambda content: list(map(len, content.metrics.items.strings)),
        "Characters in strings",
        "string",
        total="sumLengthStringValues",
        mean="avgLengthStringValues",
        max="maxLengthStringValues",
    ),
    declare_metric(
        "empty_strings",
        "numEmptyString",
        "Empty strings",
        lambda content: content.metrics.items.strings.count(""),
    ),
    declare_metric(
        "star_strings",
        "numStarString",
        "Strings that are exactly `*`",
        lambda content: content.metrics.items.strings.count("*"),
    ),
    declare_metric(
        "wildcard_suffixes",
        "numWildCardSuffixString",
        "Strings that end in `:*`",
        lambda content: sum([text.endswith(":*") for text in content.metrics.items.strings]),
        '`"s3:*"` counts, and not only `"${arn}:*"`',
    ),
)

_REFERENCES = (
    *declare_attribute_summaries("references", "References", "Steps after a dot: `a.b.c` has 2"),
    *declare_attribute_summaries(
        "names", "NumVars", "Bare names: the `a` of `a.b.c`, loop variables, keys and types", total="numVars"
    ),
    *declare_attribute_summaries(
        "index_accesses",
        "IndexAccess",
        "Indexes such as `a[i]`",
    ),
    *declare_attribute_summaries("splats", "SplatExpressions", "Splats: `.*` and `[*]`"),
    _declare_reference_count("variable", "Vars", "input variables"),
    _declare_reference_count("local", "Locals", "local values"),
    _declare_reference_count("each", "Each", "`each`"),
    _declare_reference_count("module", "Modules", "module outputs"),
    _declare_reference_count("data", "Data", "data sources"),
    _declare_reference_count(
        "resource",
        "Resources",
        "resources",
        "Any provider counts, not a fixed list, and a key such as `aws_region` does not",
    ),
    declare_metric(
        "provider_references",
        "numImplicitDependentProviders",
        "Names in the `provider` or `providers` argument",
        make_metric_getter("provider_reference_count"),
        deviation="Any provider counts, and a key or loop variable named like one does not",
    ),
    declare_metric(
        "explicit_dependencies",
        "numExplicitResourceDependency",
        "Elements of `depends_on`",
        make_metric_getter("explicit_dependency_count"),
    ),
)

EXPRESSION_FEATURES: tuple[Feature[BlockContent], ...] = (*_OPERATIONS, *_VALUES, *_REFERENCES)
