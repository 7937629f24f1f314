"""`resource-renamed`, `instance-keys-changed` and `resource-removed`."""

import json

import pytest

from terraform_trees import find_findings, list_rules, make_block, make_moved_block, make_removed_block

ARGUMENTS = ('engine = "postgres"', 'instance_class = "db.t3.small"', "allocated_storage = 20", "port = 5432")
OTHER = make_block("variable region", 'default = "eu"')


def make_database(name, *lines):
    return make_block(f"resource aws_db_instance {name}", *lines, *ARGUMENTS)


def make_call(name, source="./db", *lines):
    return make_block(f"module {name}", f'source = "{source}"', *lines)


OLD, NEW = make_database("main"), make_database("primary")
MOVED = make_moved_block("aws_db_instance.main", "aws_db_instance.primary")
RENAMED = ["resource-renamed:error"]


def test_rename_names_both_addresses_and_moved_block():
    [finding] = find_findings(OTHER + OLD, OTHER + NEW)
    assert (finding.file, finding.line, finding.block) == ("main.tf", 4, "resource.aws_db_instance.primary")
    assert "`from = aws_db_instance.main` and `to = aws_db_instance.primary`" in finding.message
    assert finding.related_commit is None


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (NEW + MOVED, []),
        ({"main.tf": NEW, "moved.tofu": MOVED}, []),
        (
            NEW + make_moved_block("aws_db_instance.main", "aws_db_instance.x") + MOVED.replace("main", "x"),
            [],
        ),
        (NEW + make_moved_block("aws_db_instance.main", "aws_db_instance.typo"), RENAMED),
        (NEW + make_moved_block("aws_db_instance.typo", "aws_db_instance.primary"), RENAMED),
        (NEW + "/*\n" + MOVED + "*/\n", RENAMED),
        ({"main.tf": NEW, "other/moved.tf": MOVED}, RENAMED),
        (NEW + make_block("import", "to = aws_db_instance.primary", 'id = "x"'), RENAMED),
        (NEW + make_removed_block("aws_db_instance.main", destroy=False), []),
        (NEW.replace("= 20", "= 50"), RENAMED),
        ({"main.tf": OTHER, "db.tf": OLD}, []),
        (make_block("resource aws_db_instance other", 'engine = "mysql"'), ["resource-removed"]),
        (OTHER + make_moved_block("aws_db_instance.main", "aws_db_instance.main"), ["resource-removed"]),
    ],
)
def test_rename_is_reported_unless_covered(after, expected):
    assert list_rules(OLD, after) == expected


def test_moved_block_in_unchanged_file_covers_rename():
    assert list_rules(OLD, NEW, unchanged={"moved.tf": MOVED}) == []


def test_move_onto_existing_object_is_not_a_cover():
    assert list_rules(OLD + NEW, NEW + MOVED) == ["resource-removed"]


def test_data_source_is_not_reported():
    assert list_rules(OLD.replace("resource", "data"), NEW.replace("resource", "data")) == []


def test_other_remote_name_is_not_a_rename():
    before, after = make_database("a", 'identifier = "orders"'), make_database("b", 'identifier = "users"')
    assert list_rules(before, after) == ["resource-removed"]


def test_blocks_renamed_together_pair_by_content():
    def make_network(vpc, first, second):
        return make_block(f"resource aws_vpc {vpc}", "cidr_block = var.cidr") + "".join(
            make_block(f"resource aws_subnet {name}", f"vpc_id = aws_vpc.{vpc}.id", f"index = {index}")
            for name, index in (first, second)
        )

    findings = find_findings(make_network("a", ("b", 1), ("c", 2)), make_network("x", ("y", 2), ("z", 1)))
    pairs = {tuple(finding.message.split("`")[1:4:2]) for finding in findings}
    assert pairs == {
        ("aws_vpc.a", "aws_vpc.x"),
        ("aws_subnet.b", "aws_subnet.z"),
        ("aws_subnet.c", "aws_subnet.y"),
    }


def test_updated_reference_supports_rename_with_edits():
    edited = NEW.replace("= 20", "= 50").replace("small", "large")
    output = make_block("output id", "value = aws_db_instance.main.id")
    assert list_rules(OLD, edited) == ["resource-removed"]
    assert list_rules(OLD + output, edited + output.replace("main", "primary")) == RENAMED


@pytest.mark.parametrize("source", ["./db", "org/db/aws"])
def test_renamed_call(source):
    before, after, unchanged = make_call("a", source), make_call("b", source), {"db/main.tf": OLD}
    [finding] = find_findings(before, after, unchanged)
    assert "`from = module.a` and `to = module.b`" in finding.message
    assert list_rules(before, after + make_moved_block("module.a", "module.b"), unchanged) == []


def test_call_of_module_without_resources_is_not_reported():
    assert list_rules(make_call("a"), make_call("b"), {"db/main.tf": OTHER}) == []


@pytest.mark.parametrize("is_inlined", [False, True])
def test_move_across_module_boundary(is_inlined):
    sides = [{"main.tf": OLD}, {"main.tf": make_call("db"), "db/main.tf": OLD}]
    addresses = ["aws_db_instance.main", "module.db.aws_db_instance.main"]
    (before, after), (source, target) = (pair[:: -1 if is_inlined else 1] for pair in (sides, addresses))
    [finding] = find_findings(before, after)
    assert f"`from = {source}` and `to = {target}`" in finding.message
    assert list_rules(before, after | {"moved.tf": make_moved_block(source, target)}) == []


def test_move_between_siblings_is_covered_in_their_caller():
    before, after = (
        {"a/main.tf": OTHER + OLD, "b/main.tf": OTHER},
        {"a/main.tf": OTHER, "b/main.tf": OTHER + OLD},
    )
    root = {"main.tf": make_call("a", "./a") + make_call("b", "./b")}
    addresses = "module.a.aws_db_instance.main", "module.b.aws_db_instance.main"
    [finding] = find_findings(before, after, root)
    assert finding.message.endswith("`from = {}` and `to = {}` in the top-level module.".format(*addresses))
    assert list_rules(before, after | {"moved.tf": make_moved_block(*addresses)}, root) == []
    [finding] = find_findings(before, after)
    assert "`import`" in finding.message


def test_every_caller_must_cover_rename_in_child():
    moved = make_moved_block("module.db.aws_db_instance.main", "module.db.aws_db_instance.primary")
    callers = {f"{name}/main.tf": make_call("db", "../db") for name in ("dev", "prod")}
    after = {"db/main.tf": NEW, "dev/moved.tf": moved}
    assert list_rules({"db/main.tf": OLD}, after, callers) == RENAMED
    assert list_rules({"db/main.tf": OLD}, after | {"prod/moved.tf": moved}, callers) == []


@pytest.mark.parametrize("renames", [{"db/main.tf": "rds/main.tf"}, {}])
def test_renamed_directory_keeps_addresses(renames):
    before = {"main.tf": make_call("db"), "db/main.tf": OTHER + OLD}
    after = {"main.tf": make_call("db", "./rds"), "rds/main.tf": OTHER + OLD}
    assert list_rules(before, after, renames=renames) == []
    [finding] = find_findings(before, after | {"rds/main.tf": OTHER + NEW}, renames=renames)
    assert finding.rule == ("resource-renamed" if renames else "resource-removed")


def test_json_syntax():
    def make_json(name, **blocks):
        resource = {"aws_db_instance": {name: {"engine": "postgres", "port": "${var.port}"}}}
        return {"main.tf.json": json.dumps({"resource": resource, **blocks}, indent=2)}

    [finding] = find_findings(make_json("main"), make_json("primary"))
    assert (finding.rule, finding.line) == ("resource-renamed", 4)
    moved = [{"from": "aws_db_instance.main", "to": "aws_db_instance.primary"}]
    assert list_rules(make_json("main"), make_json("primary", moved=moved)) == []
    assert list_rules(OLD, make_json("main")) == []


COUNT, FOR_EACH = "count = length(var.names)", "for_each = var.names"
KEYS_CHANGED = ["instance-keys-changed:error"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (COUNT, FOR_EACH, KEYS_CHANGED),
        (FOR_EACH, COUNT, KEYS_CHANGED),
        ("", FOR_EACH, KEYS_CHANGED),
        (FOR_EACH, "", KEYS_CHANGED),
        ("count = 2", "", KEYS_CHANGED),
        ('for_each = toset(["a", "b"])', 'for_each = toset(["a", "c"])', KEYS_CHANGED),
        ("", COUNT, []),
        ("count = var.enabled ? 1 : 0", "", []),
        ("count = 0", FOR_EACH, []),
        ("count = 3", "count = 2", []),
        ("for_each = { a = 1, b = 2 }", "for_each = { a = 1 }", []),
        ("for_each = { a = 1 }", FOR_EACH, []),
        (COUNT, "count = 0", ["resource-removed"]),
    ],
)
def test_instance_keys(old, new, expected):
    assert list_rules(make_database("main", old), make_database("main", new)) == expected


def test_moved_block_covers_new_keys():
    before, after = make_database("main", COUNT), make_database("main", FOR_EACH)
    [finding] = find_findings(before, after)
    assert finding.line == 2
    assert (
        list_rules(before, after + make_moved_block("aws_db_instance.main[0]", 'aws_db_instance.main["a"]'))
        == []
    )
    assert list_rules(before, make_database("primary", FOR_EACH) + MOVED) == KEYS_CHANGED


def test_count_on_call_is_a_warning_because_only_opentofu_moves_it():
    assert list_rules(make_call("a", "x/y/z"), make_call("a", "x/y/z", COUNT)) == ["instance-keys-changed"]


def test_override_file_changes_keys_and_declares_nothing():
    override = {"db_override.tf": make_block("resource aws_db_instance main", FOR_EACH)}
    assert list_rules({}, override, {"main.tf": OLD}) == KEYS_CHANGED
    assert list_rules({"override.tf": OLD.replace("= 20", "= 1")}, {}, {"main.tf": OLD}) == []


@pytest.mark.parametrize(
    ("destroy", "expected"), [(False, []), (True, ["resource-removed"]), (None, ["resource-removed"])]
)
def test_only_explicit_destroy_false_keeps_object(destroy, expected):
    assert list_rules(OLD, make_removed_block("aws_db_instance.main", destroy)) == expected
    assert list_rules(make_call("a", "x/y/z"), make_removed_block("module.a", destroy)) == expected


def test_removal_is_located_where_block_was():
    last = OTHER.replace("region", "zone")
    [finding] = find_findings(OTHER + OLD + last, OTHER + last)
    assert (finding.line, finding.block) == (4, "resource.aws_db_instance.main")
    [finding] = find_findings({"db.tf": "\n" + OLD}, {}, {"main.tf": OTHER})
    assert (finding.file, finding.line) == ("db.tf", 2)


def test_deleted_module_is_reported_once():
    module = {"db/main.tf": OTHER + OLD + NEW}
    [finding] = find_findings(module, {})
    assert "`aws_db_instance.main` and `aws_db_instance.primary`" in finding.message
    [finding] = find_findings(module | {"main.tf": make_call("db")}, "")
    assert finding.block == "module.db"


@pytest.mark.parametrize("text", [OLD + "}", None, b"\0GITCRYPT\0", "../shared/main.tf"])
def test_unreadable_file_causes_no_removal_or_addition(text):
    variable = make_block("variable name")
    assert list_rules(OLD + variable, {"main.tf": "", "db.tf": text}) == []
    assert list_rules({"main.tf": "", "db.tf": text}, OLD + variable) == []


def test_invalid_unchanged_file_matters_only_if_it_may_cover():
    assert list_rules(OLD, NEW, {"other.tf": MOVED + "}"}) == []
    assert list_rules(OLD, NEW, {"other.tf": OTHER + "}"}) == RENAMED


def test_cyclic_calls_terminate():
    calls = {"a/call.tf": make_call("b", "../b"), "b/call.tf": make_call("a", "../a")}
    assert list_rules({"a/main.tf": OLD}, {"a/main.tf": NEW}, calls) == RENAMED


def test_shared_connection_does_not_make_a_rename():
    connection = "connection {\nhost = var.host\nuser = var.user\nport = 22\nagent = true\n}"
    before, after = (
        make_block(
            f"resource null_resource {name}", connection, f'provisioner "file" {{ source = "{name}" }}'
        )
        for name in "ab"
    )
    assert list_rules(before, after) == ["resource-removed"]


def test_other_call_of_same_module_is_not_a_rename():
    before, after = make_call("a", "./db", 'team = "a"'), make_call("b", "./db", 'team = "b"')
    assert list_rules(before, after, {"db/main.tf": OLD}) == ["resource-removed"]


def test_call_moved_out_of_wrapper_is_one_finding():
    before = {"main.tf": make_call("all", "./all"), "all/main.tf": make_call("db", "../db")}
    [finding] = find_findings(before, make_call("db"), {"db/main.tf": OLD + NEW})
    assert "`from = module.all.module.db` and `to = module.db`" in finding.message


def test_legacy_index_in_moved_block():
    after = make_call("a", "x/y/z", COUNT) + make_moved_block("module.a", "module.a.0")
    assert list_rules(make_call("a", "x/y/z"), after) == []


def test_variable_named_count_is_not_a_meta_argument():
    child = {"db/main.tf": OLD + make_block("variable count")}
    assert list_rules(make_call("a"), make_call("a", "./db", COUNT), child) == []


def test_block_with_missing_label_has_no_object():
    assert list_rules(OLD.replace(' "main"', ""), OLD) == []


def test_trivial_blocks_in_different_files_are_not_a_rename():
    before, after = (make_block(f"resource time_sleep {name}", 'create_duration = "9s"') for name in "ab")
    assert list_rules(before, after) == RENAMED
    assert list_rules(before, {"main.tf": "", "other.tf": after}) == ["resource-removed"]


def test_resource_extracted_from_example_is_a_note():
    after = {"examples/a/main.tf": make_call("db", "../../db"), "db/main.tf": OLD}
    assert list_rules({"examples/a/main.tf": OLD}, after) == ["resource-renamed:note"]


def test_calls_in_unrelated_roots_are_not_a_move():
    before = {"a/main.tf": make_call("x", "../db"), "b/main.tf": ""}
    after = {"a/main.tf": "", "b/main.tf": make_call("y", "../db")}
    assert list_rules(before, after, {"db/main.tf": OLD}) == ["resource-removed"]
