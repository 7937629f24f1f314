"""The code metrics of a Terraform block, after Begoug et al. (MSR 2024). They depend only on its text."""

from functools import lru_cache
from operator import attrgetter

from foreshock.features.content.expression_metrics import EXPRESSION_FEATURES
from foreshock.features.content.metric_factories import (
    declare_metric,
    declare_summaries,
    make_attribute_getter,
    make_metric_getter,
)
from foreshock.features.declaration import Feature, compute_values
from foreshock.languages.terraform.blocks import BlockContent
from foreshock.languages.terraform.metrics import compute_entropy


def _declare_kind_indicator(kind: str) -> Feature[BlockContent]:
    return Feature(
        f"is_{kind}",
        "type",
        f"1 if the block's keyword is `{kind}`",
        lambda content: content.kind == kind,
        study_column=f"is{kind.title()}",
    )


_STRUCTURE = (
    *map(
        _declare_kind_indicator,
        ("resource", "data", "module", "variable", "output", "locals", "provider", "terraform"),
    ),
    declare_metric(
        "has_description",
        "containDescriptionField",
        "1 if it has a `description`",
        make_metric_getter("has_description"),
    ),
    declare_metric(
        "attributes",
        "numAttrs",
        "Attributes, those of nested blocks included",
        lambda content: len(content.metrics.per_attribute.tokens),
    ),
    declare_metric(
        "nested_blocks",
        "numNestedBlocks",
        "Blocks inside it, at any depth",
        lambda content: len(content.metrics.nested_block_line_counts),
    ),
    declare_metric(
        "dynamic_blocks",
        "numDynamicBlocks",
        "`dynamic` blocks",
        make_metric_getter("dynamic_block_count"),
    ),
    *declare_summaries(
        "nested_lines",
        attrgetter("metrics.nested_block_line_counts"),
        "lines",
        "nested block",
        min="minDepthNestedBlocks",
        mean="avgDepthNestedBlocks",
        max="maxDepthNestedBlocks",
    ),
    declare_metric(
        "meta_arguments",
        "numMetaArg",
        "`count`, `for_each`, `depends_on`, `provider`, `lifecycle`, `provisioner` and `connection`",
        make_metric_getter("meta_argument_count"),
    ),
    declare_metric(
        "block_lines",
        "depthOfBlock",
        "Lines from first to last",
        make_metric_getter("line_count"),
    ),
    declare_metric(
        "code_lines",
        "loc",
        "Lines that hold more than comments",
        make_metric_getter("code_line_count"),
        "`#` and `//` inside a string or heredoc start no comment",
    ),
    declare_metric(
        "blank_or_comment_lines",
        "nloc",
        "Lines that are blank or hold a comment",
        make_metric_getter("blank_or_comment_line_count"),
        deviation="`//` comments count, and a `#` inside a string or heredoc does not",
    ),
    declare_metric("tokens", "numTokens", "Tokens, the header included", make_metric_getter("token_count")),
    *declare_summaries(
        "tokens",
        make_attribute_getter("tokens"),
        "tokens",
        "attribute",
        min="minTokensPerAttr",
        mean="avgTokensPerAttr",
        max="maxTokensPerAttr",
    ),
    declare_metric(
        "text_entropy",
        "textEntropyMeasure",
        "Shannon entropy of the characters, excluding whitespace",
        lambda content: compute_entropy(content.metrics.stripped_text),
        deviation="Comments do not count. The study includes even those above the block or attribute",
    ),
    *declare_summaries(
        "text_entropy",
        make_attribute_getter("entropy"),
        "entropy",
        "attribute",
        min="minAttrsTextEntropy",
        mean="avgAttrsTextEntropy",
        max="maxAttrsTextEntropy",
    ),
)

CODE_FEATURES: tuple[Feature[BlockContent], ...] = (*_STRUCTURE, *EXPRESSION_FEATURES)


@lru_cache(maxsize=8192)
def compute_code_metrics(content: BlockContent) -> memoryview[float]:
    """Return the values of `CODE_FEATURES` for `content` as float32. They are cached, and so read-only."""
    return memoryview(compute_values(CODE_FEATURES, content)).cast("f")
