"""The table of programming languages: a grammar and a tree-sitter query for each.

A query captures a definition as `@function` or `@class`, and its name as `@name`. `@scope` and `@type_scope`
prefix the names inside them without being symbols, and the functions of a `@type_scope` are methods.
`@receiver` is the type of a method that is defined outside it. `@declarator` is a C declarator, which
contains the name.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class LanguageSpec:
    """How to find the definitions of one language.

    `wrappers` are the types of parent node that a definition's range includes, and `attributes` the types of
    preceding sibling. `has_preprocessor` means that syntax errors are expected in valid files.
    """

    grammar: str
    query: str
    wrappers: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    has_preprocessor: bool = False


def _match_named(capture: str, node_types: str, fields: str = "") -> str:
    return "".join(f"({node_type} name: (_) @name {fields}) @{capture}\n" for node_type in node_types.split())


_FUNCTION_VALUE = "[(arrow_function) (function_expression) (generator_function)]"
_ECMASCRIPT = (
    _match_named("function", "function_declaration generator_function_declaration method_definition")
    + _match_named("class", "class_declaration")
    + f"""
    (variable_declarator name: (identifier) @name value: {_FUNCTION_VALUE}) @function
    (variable_declarator name: (identifier) @name value: (class)) @class
    (variable_declarator name: (identifier) @name value: (object)) @type_scope
    (pair key: [(property_identifier) (string)] @name value: {_FUNCTION_VALUE}) @function
    (assignment_expression left: [(identifier) (member_expression)] @name right: {_FUNCTION_VALUE}) @function
    (arguments (function_expression name: (_) @name) @function)
    (return_statement (function_expression name: (_) @name) @function)
    (parenthesized_expression (function_expression name: (_) @name) @function)
    (export_statement "default" @name value: {_FUNCTION_VALUE}) @function
    (export_statement "default" @name value: (class)) @class
    """
)
_JAVASCRIPT = _ECMASCRIPT + f"(field_definition property: (_) @name value: {_FUNCTION_VALUE}) @function"
_TYPESCRIPT = (
    _ECMASCRIPT
    + _match_named("class", "abstract_class_declaration interface_declaration enum_declaration")
    + _match_named("function", "public_field_definition", f"value: {_FUNCTION_VALUE}")
)
_C = (
    "(function_definition declarator: (_) @declarator body: (_)) @function"
    + _match_named("class", "struct_specifier union_specifier enum_specifier", "body: (_)")
    + (
        "(type_definition type: [(struct_specifier !name body: (_)) (union_specifier !name body: (_))"
        " (enum_specifier !name body: (_))] . declarator: (type_identifier) @name) @class"
    )
)

_SPECS_BY_EXTENSIONS = {
    "py pyi": LanguageSpec(
        "python",
        _match_named("function", "function_definition") + _match_named("class", "class_definition"),
        wrappers=("decorated_definition",),
    ),
    "js jsx mjs cjs": LanguageSpec("javascript", _JAVASCRIPT, wrappers=("export_statement",)),
    "ts mts cts": LanguageSpec("typescript:typescript", _TYPESCRIPT, ("export_statement",), ("decorator",)),
    "tsx": LanguageSpec("typescript:tsx", _TYPESCRIPT, ("export_statement",), ("decorator",)),
    "go": LanguageSpec(
        "go",
        _match_named("function", "function_declaration")
        + _match_named("class", "type_spec", "type: [(struct_type) (interface_type)]")
        + "(method_declaration receiver: (parameter_list (_ type: (_) @receiver)) name: (_) @name) @function",
    ),
    "java": LanguageSpec(
        "java",
        _match_named("function", "method_declaration constructor_declaration compact_constructor_declaration")
        + _match_named("class", "class_declaration interface_declaration enum_declaration")
        + _match_named("class", "record_declaration annotation_type_declaration")
        + _match_named("function", "annotation_type_element_declaration"),
    ),
    "kt kts": LanguageSpec(
        "kotlin",
        _match_named("function", "function_declaration")
        + _match_named("class", "class_declaration object_declaration")
        + """
        (function_declaration [(user_type) (nullable_type)] @receiver . name: (_) @name) @function
        (secondary_constructor "constructor" @name) @function
        """,
    ),
    "c": LanguageSpec("c", _C, has_preprocessor=True),
    "h cc cpp cxx hh hpp hxx inl": LanguageSpec(
        "cpp",
        _C + _match_named("class", "class_specifier", "body: (_)"),
        wrappers=("template_declaration",),
        has_preprocessor=True,
    ),
    "cs": LanguageSpec(
        "c_sharp",
        _match_named("function", "method_declaration constructor_declaration destructor_declaration")
        + _match_named("function", "local_function_statement")
        + _match_named("function", "property_declaration", "value: (arrow_expression_clause)")
        + _match_named("function", "property_declaration", "accessors: (_ (accessor_declaration body: (_)))")
        + _match_named("class", "class_declaration interface_declaration enum_declaration")
        + _match_named("class", "struct_declaration record_declaration")
        + """
        (operator_declaration "operator" @name) @function
        (conversion_operator_declaration "operator" @name) @function
        (indexer_declaration "this" @name) @function
        """,
        has_preprocessor=True,
    ),
    "rs": LanguageSpec(
        "rust",
        _match_named("function", "function_item macro_definition")
        + _match_named("class", "struct_item enum_item union_item trait_item")
        + _match_named("scope", "mod_item", "body: (_)")
        + "(impl_item type: (_) @name) @type_scope",
        attributes=("attribute_item",),
    ),
    "rb rake": LanguageSpec(
        "ruby", _match_named("function", "method singleton_method") + _match_named("class", "class module")
    ),
    "php": LanguageSpec(
        "php:php",
        _match_named("function", "function_definition method_declaration")
        + _match_named("class", "class_declaration interface_declaration trait_declaration enum_declaration"),
    ),
    "sh bash": LanguageSpec("bash", _match_named("function", "function_definition")),
}
LANGUAGE_SPECS = {
    extension: spec for extensions, spec in _SPECS_BY_EXTENSIONS.items() for extension in extensions.split()
}
