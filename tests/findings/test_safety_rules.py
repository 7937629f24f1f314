"""`protection-disabled` and `ingress-opened`."""

import pytest

from terraform_trees import find_findings, list_rules, make_block, make_moved_block

DISABLED = ["protection-disabled:error"]
DATABASE = "resource aws_db_instance main"


@pytest.mark.parametrize(
    ("header", "old", "new", "expected"),
    [
        (DATABASE, "deletion_protection = true", "deletion_protection = false", DISABLED),
        (DATABASE, 'deletion_protection = "true"', "", DISABLED),
        (DATABASE, "deletion_protection = true", "deletion_protection = var.off", DISABLED),
        (DATABASE, "lifecycle { prevent_destroy = true }", "", DISABLED),
        (DATABASE, "lifecycle { prevent_destroy = true }", "lifecycle { prevent_destroy = false }", DISABLED),
        (DATABASE, "", "force_destroy = true", DISABLED),
        (DATABASE, "skip_final_snapshot = false", "skip_final_snapshot = true", DISABLED),
        (DATABASE, "disable_api_termination = true", "", DISABLED),
        (DATABASE, "settings { deletion_protection_enabled = true }", "settings {}", DISABLED),
        ("resource google_container_cluster main", "", "deletion_protection = false", DISABLED),
        ("module db", "enable_deletion_protection = true", "enable_deletion_protection = false", DISABLED),
        ("module db", "", "force_destroy = true", DISABLED),
        ("module db", "deletion_protection = true", "", ["protection-disabled"]),
        ("locals", "db = { force_destroy = false }", "db = { force_destroy = true }", DISABLED),
        ("variable deletion_protection", "default = true", "default = false", [*DISABLED, "default-changed"]),
        (DATABASE, "", "deletion_protection = false", []),
        (DATABASE, "deletion_protection = false", "deletion_protection = true", []),
        (DATABASE, "deletion_protection = true", "deletion_protection = var.on", []),
        (DATABASE, "deletion_protection = true", "deletion_protection = var.a == 1", []),
        (DATABASE, "force_destroy = true", "", []),
        ("module db", "force_destroy = false", "", []),
        ("resource google_sql_database_instance main", "", "deletion_protection_enabled = false", []),
        ("resource google_container_cluster main", "deletion_protection = true", "", []),
        ("module db", "disable_deletion_protection = true", "disable_deletion_protection = false", []),
        ("locals", "dbs = { a = { deletion_protection = true } }", "dbs = {}", []),
    ],
)
def test_protection(header, old, new, expected):
    variables = make_block("variable on", "default = true") + make_block("variable off", "default = false")
    assert (
        list_rules(make_block(header, old), make_block(header, new), {"variables.tf": variables}) == expected
    )


def test_protection_in_variable_file_and_after_move():
    assert (
        list_rules(*({"prod.tfvars": f"deletion_protection = {text}\n"} for text in ("true", "false")))
        == DISABLED
    )
    before = make_block(DATABASE, "port = 1", "deletion_protection = true")
    after = before.replace("true", "false").replace("main", "primary")
    [finding] = find_findings(
        before, after + make_moved_block("aws_db_instance.main", "aws_db_instance.primary")
    )
    assert (finding.rule, finding.line) == ("protection-disabled", 3)


def test_new_resource_had_no_protection():
    assert list_rules("", make_block("resource aws_s3_bucket logs", "force_destroy = true")) == []


RULE = "resource aws_security_group_rule ssh"
GROUP = "resource aws_security_group web"


@pytest.mark.parametrize("cidr", ["0.0.0.0/0", "::/0"])
@pytest.mark.parametrize(
    ("header", "body", "is_ingress"),
    [
        (RULE, 'type = "ingress"\ncidr_blocks = ["CIDR"]', True),
        (GROUP, 'ingress {\ncidr_blocks = concat(var.a, ["CIDR"])\n}', True),
        (GROUP, 'dynamic "ingress" {\nfor_each = var.a\ncontent {\ncidr_blocks = ["CIDR"]\n}\n}', True),
        ("resource aws_vpc_security_group_ingress_rule a", 'cidr_ipv4 = var.a ? "CIDR" : null', True),
        ("resource google_compute_firewall a", 'source_ranges = ["CIDR"]', True),
        (
            "resource azurerm_network_security_rule a",
            'direction = "Inbound"\nsource_address_prefix = "CIDR"',
            True,
        ),
        ("module sg", 'ingress_with_cidr_blocks = [{ cidr_blocks = "10.1.0.0/16,CIDR" }]', True),
        ("module eks", 'rules = { ssh = { type = "ingress", cidr_blocks = ["CIDR"] } }', True),
        ("locals", 'rules = { ingress_all = { cidr_blocks = ["CIDR"] } }', True),
        (RULE, 'type = "egress"\ncidr_blocks = ["CIDR"]', False),
        (GROUP, 'egress {\ncidr_blocks = ["CIDR"]\n}', False),
        (GROUP, 'ingress {\ndescription = "CIDR"\nself = var.a == "CIDR"\n}', False),
        ("resource aws_route ingress", 'destination_cidr_block = "CIDR"', False),
        ("resource google_compute_firewall a", 'deny {}\nsource_ranges = ["CIDR"]', False),
        ("resource aws_network_acl a", 'ingress {\naction = "deny"\ncidr_block = "CIDR"\n}', False),
        (
            "resource azurerm_network_security_rule a",
            'direction = "Inbound"\ndestination_address_prefix = "CIDR"',
            False,
        ),
        ("locals", 'rules = { ingress_nginx = { type = "egress", cidr_blocks = ["CIDR"] } }', False),
    ],
)
def test_ingress(header, body, is_ingress, cidr):
    closed, opened = (make_block(header, body.replace("CIDR", text)) for text in ("10.0.0.0/8", cidr))
    assert list_rules("", opened) == list_rules(closed, opened) == ["ingress-opened"] * is_ingress
    assert list_rules(opened, closed) == []


def make_inline_rule(port, cidrs='["0.0.0.0/0"]'):
    return f"ingress {{\nfrom_port = {port}\nto_port = {port}\ncidr_blocks = {cidrs}\n}}"


def test_second_open_rule_is_located_and_names_its_port():
    before = make_block(GROUP, make_inline_rule(443))
    [finding] = find_findings(before, make_block(GROUP, make_inline_rule(22), make_inline_rule(443)))
    assert finding.line == 5
    assert finding.message == "`aws_security_group.web` now allows ingress from `0.0.0.0/0` on port 22."


def test_open_rule_that_moves_or_is_respelled_is_not_reported():
    before = make_block(GROUP, make_inline_rule(443))
    rule = make_block(
        RULE, 'type = "ingress"', "from_port = 443", "to_port = 443", 'cidr_blocks = ["0.0.0.0/0"]'
    )
    assert list_rules(before, make_block(GROUP) + rule) == []
    assert list_rules(before, make_block(GROUP, make_inline_rule("var.port"))) == []


def test_ingress_through_local_value():
    anywhere = {"locals.tf": make_block("locals", 'anywhere = ["0.0.0.0/0"]')}
    indirect = make_block(GROUP, make_inline_rule(22, "local.anywhere"))
    assert list_rules(make_block(GROUP), indirect, anywhere) == ["ingress-opened"]
    assert list_rules(make_block(GROUP, make_inline_rule(22)), indirect, anywhere) == []


def test_open_range_extracted_to_variable_is_not_reported():
    variable = make_block("variable ingress_cidrs", 'default = ["0.0.0.0/0"]')
    after = variable + make_block(GROUP, make_inline_rule(22, "var.ingress_cidrs"))
    assert list_rules(make_block(GROUP, make_inline_rule(22)), after) == []
    [finding] = find_findings(make_block(GROUP), after)
    assert finding.message.endswith("on port 22, through `var.ingress_cidrs`.")


def test_rule_without_direction_can_move():
    before = make_block(GROUP, make_inline_rule(22).replace("ingress", "rule"))
    rule = make_block(
        RULE, 'type = "ingress"', "from_port = 22", "to_port = 22", 'cidr_blocks = ["0.0.0.0/0"]'
    )
    assert list_rules(before, make_block(GROUP) + rule) == []


def test_open_rule_moves_to_computed_ports():
    rule = make_block(RULE, 'type = "ingress"', "from_port = each.value", 'cidr_blocks = ["0.0.0.0/0"]')
    assert list_rules(make_block(GROUP, make_inline_rule(80)), make_block(GROUP) + rule) == []


def test_explicit_default_source_is_not_reported():
    header, open_source = "resource google_compute_firewall a", 'source_ranges = ["0.0.0.0/0"]'
    assert list_rules(make_block(header), make_block(header, open_source)) == []


def test_guard_that_comes_with_provider_upgrade_was_never_on():
    def make_module(version, *lines):
        providers = make_block("terraform", f'required_providers {{ google = "~> {version}.0" }}')
        return providers + make_block("resource google_folder a", *lines)

    assert list_rules(make_module(5), make_module(6, "deletion_protection = false")) == [
        "major-version-changed"
    ]
    assert list_rules(make_module(6), make_module(6, "deletion_protection = false")) == DISABLED
