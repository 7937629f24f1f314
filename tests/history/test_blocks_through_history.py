import pytest

import foreshock
from cli_runner import find_inducing_commits, get_exported_row

BUCKET = """\
resource "aws_s3_bucket" "logs" {
  bucket = "logs"
  acl = "private"
  days = 30
  tags = var.tags
}
"""
QUEUE = 'resource "aws_sqs_queue" "jobs" {\n  name = "jobs"\n  delay = 5\n  tags = var.tags\n}\n'
TAGS = 'variable "tags" {\n  description = "Tags"\n  type = map(string)\n}\n'
OUTPUTS = "".join(
    f'output "o{index}" {{\n  value = "a long enough value {index}"\n}}\n' for index in range(9)
)
MOVES = {
    "reformatted": {"main.tf": (BUCKET + QUEUE + TAGS).replace(" = ", "    = ") + OUTPUTS},
    "described": {"main.tf": BUCKET + QUEUE + TAGS.replace('"Tags"', '"All tags"') + OUTPUTS},
    "reordered": {"main.tf": TAGS + QUEUE + OUTPUTS + BUCKET},
    "moved": {"main.tf": QUEUE + TAGS + OUTPUTS, "storage.tf": BUCKET},
    "renamed": {"main.tf": BUCKET.replace('"logs" {', '"audit" {') + QUEUE + TAGS + OUTPUTS},
    "in a renamed file": {"main.tf": None, "infra/all.tf": BUCKET + QUEUE + TAGS + OUTPUTS},
}


@pytest.mark.parametrize("files", MOVES.values(), ids=MOVES)
def test_moved_block_keeps_its_history_and_the_move_is_not_blamed(repo_builder, files):
    inducing_commit = repo_builder.commit("Add it", {"main.tf": BUCKET + QUEUE + TAGS + OUTPUTS})
    move = repo_builder.commit("Tidy", files)
    fix = repo_builder.commit(
        "Fix the retention", {path: text.replace("30", "90") for path, text in files.items() if text}
    )
    assert get_exported_row(repo_builder, move, "blocks") == {}
    assert (
        find_inducing_commits(repo_builder, fix)
        == find_inducing_commits(repo_builder, fix, "ma")
        == {inducing_commit}
    )
    (edited,) = get_exported_row(repo_builder, fix, "blocks").values()
    assert (edited["changes"], edited["lines_added"], edited["lines_deleted"]) == (1, 1, 1)
    labels = {
        name
        for name, row in get_exported_row(repo_builder, inducing_commit, "blocks").items()
        if row["defective"]
    }
    assert labels == {"resource.aws_s3_bucket.logs"}


def test_same_name_blocks_keep_their_history_when_the_first_is_deleted(repo_builder):
    first, second = "locals {\n  a = 1\n}\n", "locals {\n  b = 2\n  c = 3\n}\n"
    start = repo_builder.commit("Add", {"main.tf": first + second})
    repo_builder.commit("Change c", {"main.tf": first + second.replace("3", "4")})
    repo_builder.commit("Drop a", {"main.tf": second.replace("3", "4")})
    last = repo_builder.commit("Change b", {"main.tf": second.replace("3", "4").replace("2", "5")})
    assert list(get_exported_row(repo_builder, start, "blocks")) == ["locals", "locals#2"]
    assert get_exported_row(repo_builder, last, "blocks")["locals"]["changes"] == 2


def test_block_history_continues_after_a_syntax_error(repo_builder):
    inducing_commit = repo_builder.commit("Add it", {"main.tf": BUCKET + QUEUE})
    broken = repo_builder.commit("Edit", {"main.tf": BUCKET + QUEUE.replace("delay = 5", "delay = [5")})
    corrected = repo_builder.commit("Edit", {"main.tf": BUCKET + QUEUE.replace("delay = 5", "delay = 6")})
    fix = repo_builder.commit(
        "Fix the retention", {"main.tf": BUCKET.replace("30", "9") + QUEUE.replace("5", "6")}
    )
    assessment = foreshock.open(repo_builder.path).score(broken)
    assert [skipped.file for skipped in assessment.skipped] == ["main.tf"]
    assert not assessment.blocks
    assert {
        name: row["changes"] for name, row in get_exported_row(repo_builder, corrected, "blocks").items()
    } == {"resource.aws_sqs_queue.jobs": 1}
    assert find_inducing_commits(repo_builder, fix) == {inducing_commit}


def test_block_features_count_new_references_attributes_and_versions(repo_builder):
    module = 'module "vpc" {\n  source = "x/vpc/aws"\n  version = "~> 3.1.0"\n}\n'
    repo_builder.commit(
        "Add", {"main.tf": BUCKET + QUEUE + module + TAGS.replace("}\n", "  default = 1\n}\n")}
    )
    edited = (
        BUCKET.replace("days = 30", "days = var.on ? 1 : 2\n  key = 1") + QUEUE + module.replace("3.1", "4.0")
    )
    rows = get_exported_row(
        repo_builder,
        repo_builder.commit("Edit", {"main.tf": edited + TAGS.replace("}\n", "  default = 2\n}\n")}),
        "blocks",
    )
    bucket, tags = rows["resource.aws_s3_bucket.logs"], rows["variable.tags"]
    assert (bucket["new_references"], bucket["fresh_conditions"], bucket["unfamiliar_attributes"]) == (
        1,
        1,
        1,
    )
    assert (tags["changes_default"], tags["dependents"], rows["module.vpc"]["version_bump"]) == (1, 2, 3)


def test_block_process_metrics_match_the_study_definitions(repo_builder):
    repo_builder.commit("Add", {"main.tf": BUCKET + QUEUE})
    repo_builder.commit(
        "Edit", {"main.tf": BUCKET.replace("30", "31") + QUEUE}, days=6, author="Bo <bo@example.com>"
    )
    repo_builder.commit("Fix the days", {"main.tf": BUCKET.replace("30", "32") + QUEUE}, days=3)
    (row,) = get_exported_row(
        repo_builder,
        repo_builder.commit("Edit", {"main.tf": BUCKET.replace("30", "33") + QUEUE}, days=4),
        "blocks",
    ).values()
    expected = {
        "authors": 2,
        "changes": 3,
        "mean_change_age_days": 8,
        "idle_days": 4,
        "lone_changes": 2,
        "type_changes": 3,
        "author_block_changes": 3,
        "author_recent_block_changes": 2 / 14 + 1 / 5,
        "author_kind_changes": 3,
        "author_type_changes": 2,
        "author_subsystem_changes": 3,
        "ownership": 2 / 3,
        "earlier_defects": 1,
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected)
