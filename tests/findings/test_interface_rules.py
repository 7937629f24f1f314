"""The rules on variables, outputs and versions."""

import pytest

from terraform_trees import find_findings, list_rules, make_block

SIZE = make_block("variable size", "type = number")
NAME = make_block("variable name", "type = string")
OUTPUT = make_block("output id", "value = local.id")


def make_call(*lines):
    return make_block("module app", 'source = "../../app"', *lines)


def make_unit(inputs, *blocks):
    return "".join([make_block("terraform", 'source = "../..//app"'), *blocks, f"inputs = {{ {inputs} }}\n"])


def list_module_rules(before, after, unchanged):
    return list_rules({"app/main.tf": before}, {"app/main.tf": after}, unchanged)


@pytest.mark.parametrize(
    ("unchanged", "is_error"),
    [
        ({}, False),
        ({"envs/prod/main.tf": make_call()}, False),
        ({"envs/prod/main.tf": make_call("size = 1")}, True),
        ({"environments/test/main.tf": make_call("size = 1")}, True),
        ({"examples/basic/main.tf": make_call("size = 1")}, False),
        ({"envs/prod/main.tf": make_call("size = 1").replace("../../app", "org/app/aws")}, False),
        ({"envs/prod/terragrunt.hcl": make_unit("size = 1")}, True),
        ({"app/locals.tf": make_block("locals", 'a = "x${var.size + 1}"')}, True),
        ({"app/locals.tf": make_block("locals", "a = var.size_limit # var.size", 'b = "var.size"')}, False),
    ],
)
def test_removed_variable_is_error_if_still_used(unchanged, is_error):
    assert list_module_rules(NAME + SIZE, NAME, unchanged) == ["variable-removed" + ":error" * is_error]


def test_renamed_variable_is_one_finding():
    [finding] = find_findings(SIZE, SIZE.replace("size", "disk_size"))
    assert finding.block == "variable.size"
    assert "`size` is renamed to `disk_size`" in finding.message


@pytest.mark.parametrize(
    ("value", "is_error"),
    [
        ("module.app.id", True),
        ("module.app[var.keys[0]].id", True),
        ("join(module.app[*].id)", True),
        ("[for x in var.y : module.app[x].id.part if x]", True),
        ("module.app.id_list", False),
        ("module.other.id", False),
    ],
)
def test_removed_output_is_error_if_still_read(value, is_error):
    unchanged = {
        "envs/prod/main.tf": make_call(),
        "envs/prod/out.tf": make_block("output x", f"value = {value}"),
    }
    assert list_module_rules(NAME + OUTPUT, NAME, unchanged) == ["output-removed" + ":error" * is_error]


def test_added_deleted_or_rearranged_module_is_not_reported():
    assert list_rules({"app/main.tf": NAME + OUTPUT}, {}) == []
    assert list_rules({}, {"app/main.tf": NAME + OUTPUT}) == []
    assert list_rules(NAME + OUTPUT, {"variables.tf": NAME, "outputs.tofu": OUTPUT}) == []


@pytest.mark.parametrize("before", ["", make_block("variable size", "type = number", "default = null")])
@pytest.mark.parametrize(
    ("unchanged", "expected"),
    [
        ({}, ["variable-required"]),
        ({"envs/prod/main.tf": make_call("size = 1")}, ["variable-required"]),
        ({"envs/prod/main.tf": make_call()}, ["variable-required:error"]),
        ({"envs/prod/terragrunt.hcl": make_unit("")}, ["variable-required:error"]),
        ({"envs/prod/terragrunt.hcl": make_unit("", make_block("include root"))}, ["variable-required"]),
        ({"app/terraform.tfvars": "size = 1\n"}, []),
    ],
)
def test_required_variable(before, unchanged, expected):
    assert list_module_rules(before, SIZE, unchanged) == expected


def test_optional_or_already_required_variable_is_not_reported():
    assert list_rules(NAME, NAME + make_block("variable size", "default = null")) == []
    assert list_rules(SIZE, make_block("variable size", "type = number", "sensitive = true")) == []


@pytest.mark.parametrize(
    ("old", "new", "expected_text"),
    [
        ("string", "list(string)", "`v` changes from string to list"),
        ("string", "number", "from string to number"),
        ("any", "string", "from any to string"),
        ("map(string)", "object({a = string})", "from map to object"),
        ("list(object({a = bool}))", "list(object({a = bool, b = bool}))", "`v[*].b` is now required"),
        ("object({a = optional(bool)})", "object({a = bool})", "`v.a` is now required"),
        ("object({a = bool, b = bool})", "object({a = bool})", "`v.b` is dropped"),
        ("tuple([bool])", "tuple([bool, bool])", "another length"),
        ("object({a = bool})", "object({b = optional(string, 1), a = optional(bool)})", None),
        ("number", "string", None),
        ("list(number)", "set(string)", None),
        ("object({a = number})", "map(string)", None),
        ("map(string)", "any", None),
        ('"list"', "list(object({a = bool}))", None),
    ],
)
def test_type_change(old, new, expected_text):
    findings = find_findings(*(make_block("variable v", f"type = {text}") for text in (old, new)))
    assert [finding.rule for finding in findings] == ["variable-type-changed"] * bool(expected_text)
    assert all(expected_text in finding.message for finding in findings)


@pytest.mark.parametrize(
    ("type_text", "old", "new", "is_changed"),
    [
        ("number", "1", "2", True),
        ("string", '""', "null", True),
        ("list(string)", '["a", "b"]', '["b", "a"]', True),
        ("map(string)", "{}", "{ a = null }", True),
        ("object({a = optional(bool, true)})", "{}", "{ a = false }", True),
        ("object({a = optional(bool, true)})", "{}", "{ a = true }", False),
        ("set(string)", '["a", "b"]', '["b", "a"]', False),
        ("number", '"10"', "10.0", False),
        ("bool", '"true"', "true", False),
        ("map(string)", '{ a = "1", b = "2" }', '{\n"b" : 2 # two\n a = "1"\n}', False),
        ("string", '"a\\n"', "<<-E\n  a\n  E", False),
    ],
)
def test_default_change(type_text, old, new, is_changed):
    sides = (make_block("variable v", f"type = {type_text}", f"default = {text}") for text in (old, new))
    assert list_rules(*sides) == ["default-changed"] * is_changed


def test_default_of_optional_attribute():
    before = make_block("variable v", "type = map(object({", "a = bool", "b = optional(number, 1)", "}))")
    [finding] = find_findings(before, before.replace("1", "2"))
    assert (finding.line, finding.message[:44]) == (4, "The default of `v[*].b` changes from 1 to 2,")


@pytest.mark.parametrize(
    "lines", [['default = "7001"'], ["default = { k7001 = 1 }"], ["default = 7001", "sensitive = true"]]
)
def test_default_that_may_be_secret_is_not_quoted(lines):
    before = make_block("variable v", *lines)
    [finding] = find_findings(before, before.replace("7001", "7002"))
    assert "700" not in finding.message


VERSION_TEMPLATES = [
    make_block("terraform", 'required_version = "VERSION"'),
    make_block(
        "terraform", 'required_providers {\naws = { source = "hashicorp/aws", version = "VERSION" }\n}'
    ),
    make_block("terraform", 'required_providers {\naws = "VERSION"\n}'),
    make_block("provider aws", 'version = "VERSION"'),
    make_block("module vpc", 'source = "org/vpc/aws"', 'version = "VERSION"'),
]


@pytest.mark.parametrize("template", VERSION_TEMPLATES)
@pytest.mark.parametrize(
    ("old", "new", "is_major"),
    [
        ("~> 4.0", "~> 5.0", True),
        ("5.1.0", "4.9.0", True),
        (">= 4.0, < 5.0", ">= 4.0, < 6.0.0", True),
        ("< 5.0", ">= 5.0", True),
        ("~> 4.0", ">= 4.9, < 5.0", False),
        (">= 4.0", "~> 4.2", False),
        ("0.12.1", "0.15.0", False),
    ],
)
def test_major_version(template, old, new, is_major):
    sides = (template.replace("VERSION", version) for version in (old, new))
    assert list_rules(*sides) == ["major-version-changed"] * is_major


@pytest.mark.parametrize(
    ("path", "header"), [("main.tf", "module vpc"), ("prod/terragrunt.hcl", "terraform")]
)
def test_git_ref_is_a_version_only_if_it_is_a_tag(path, header):
    def make_files(ref):
        return {path: make_block(header, f'source = "git::https://me:hunter2@example.com/vpc?ref={ref}"')}

    [finding] = find_findings(make_files("v1.9.0"), make_files("v2.0.0"))
    assert "from `v1.9.0` to `v2.0.0`" in finding.message
    assert "hunter2" not in finding.message
    assert list_rules(make_files("1234567"), make_files("7654321")) == []


def test_same_upgrade_in_many_modules_is_one_finding():
    sides = (
        {f"m{index}/v.tf": VERSION_TEMPLATES[1].replace("VERSION", text) for index in range(9)}
        for text in "45"
    )
    [finding] = find_findings(*sides)
    assert "8 other places" in finding.message
