import pytest

import foreshock
from cli_runner import find_inducing_commits, get_exported_row, make_numbered_lines
from foreshock.languages.file_roles import get_file_role

PATHS_BY_ROLE = {
    "code": """
        environments/test/main.tf envs/test/terragrunt.hcl ops/test/alerts.tf test/main.tf test.tfvars
        src/features/speed-test/run.py src/components/test/view.tsx src/app/docs/page.tsx pages/docs/a.vue
        .infra/main.tf .infra/deploy.py modules/third_party/main.tf third_party/main.tf app/vendor/views.py
        api/extra_specs/cpu.py .github/workflows/test.yml .gitlab-ci.yml Jenkinsfile docker-compose.test.yml
        charts/web/values-test.yaml k8s/overlays/test/patch.yaml deploy/test/web.yaml
        roles/docs/tasks/main.yml lib/version.map
        inventory/test/hosts cloudformation/vpc.json main.tf.json analysis.ipynb
    """,
    "test": """
        tests/a.py src/test/java/A.java pkg/a_test.go spec/a_spec.rb web/__tests__/a.js integration-test/a.js
        test/fixtures/main.tf test/setup/main.tf modules/vpc/tests/main.tf main.tftest.hcl tests/compose.yml
    """,
    "docs": "docs/conf.py README.md src/quick/doc/snippets/a.cpp .github/workflows/README.md",
    "generated": "vendor/a/b.go third_party/six.py web/vendor/jquery.js src/3rdparty/zlib/zlib.h a.js.map",
    "build": ".gitignore .github/dependabot.yml Makefile package.json",
    "data": "prices.csv config.json",
}


@pytest.mark.parametrize("role", PATHS_BY_ROLE)
def test_roles_follow_the_evidence_in_the_path(role):
    assert [path for path in PATHS_BY_ROLE[role].split() if get_file_role(path) != role] == []


def test_the_last_matching_role_pattern_overrides_the_path(repo_builder):
    config = '[roles]\n"vendor/" = "code"\n"vendor/upstream/" = "generated"\n'
    repo_builder.commit("Configure", {"foreshock.toml": config})
    files = {"vendor/fork/a.py": make_numbered_lines(3), "vendor/upstream/a.py": make_numbered_lines(5, "b")}
    assert get_exported_row(repo_builder, repo_builder.commit("Add", files))["fresh_lines"] == 3


def test_an_unknown_role_is_an_error(repo_builder):
    repo_builder.commit("Configure", {"foreshock.toml": '[roles]\n"a/" = "tests"\n'})
    with pytest.raises(foreshock.ForeshockError, match="roles"):
        foreshock.open(repo_builder.path).mine()


@pytest.mark.parametrize("path", [".github/workflows/test.yml", "charts/web/values.yaml", "docs/api/app.yml"])
def test_a_fix_of_deployed_yaml_labels_its_cause(repo_builder, path):
    repo_builder.commit("Configure", {"foreshock.toml": '[roles]\n"docs/api/" = "code"\n'})
    cause = repo_builder.commit("Add a limit", {path: "timeout: 1\n"})
    fix = repo_builder.commit("Fix wrong timeout", {path: "timeout: 10\n"})
    assert find_inducing_commits(repo_builder, fix) == {cause}
    assert get_exported_row(repo_builder, cause)["defective"] == 1


@pytest.mark.parametrize("attributes_path", [".gitattributes", "api/.gitattributes"])
def test_attributes_apply_from_the_next_mainline_commit(repo_builder, attributes_path):
    def add_file(name, files=None):
        return repo_builder.commit("Add", {f"api/{name}.c": make_numbered_lines(2, name)} | (files or {}))

    commits = [add_file("before")]
    repo_builder.create_branch("topic")
    repo_builder.commit("Mark", {attributes_path: "*.c linguist-generated\n"})
    commits.append(add_file("branch"))
    assert not foreshock.open(repo_builder.path).score("main..topic").skipped
    repo_builder.switch_branch("main")
    repo_builder.merge("topic")
    commits.append(add_file("after"))
    repo_builder.commit("Unmark", {attributes_path: None})
    commits.append(add_file("last"))
    assert [get_exported_row(repo_builder, commit)["fresh_lines"] for commit in commits] == [2, 2, 0, 2]
