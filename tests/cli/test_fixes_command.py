import json

from cli_runner import run_cli


def run_fixes(repo_builder, *arguments):
    return run_cli("fixes", "-C", repo_builder.path, "--jobs", "1", *arguments)


def test_the_sample_shows_the_matching_rule(repo_builder):
    feature = repo_builder.commit("Add a job \x1b[31m", {"job.py": "a = 1\n", "tests/test_job.py": "b = 1\n"})
    fix = repo_builder.commit("Fix the job", {"job.py": "a = 2\n"})
    test_only_fix = repo_builder.commit("Fix the check", {"tests/test_job.py": "b = 2\n"})

    text = run_fixes(repo_builder).stdout
    assert "Fixes: 2 of 3 commits" in text
    assert f"  {fix[:10]}  subject says fix  Fix the job" in text
    assert f" *{test_only_fix[:10]}" in text
    assert "\x1b" not in text

    audit = json.loads(run_fixes(repo_builder, "--format", "json", "--sample", "1").stdout)
    assert (audit["fixes"], audit["product_fixes"]) == (2, 1)
    assert [commit["is_fix"] for commit in audit["sample"]] == [True, False]

    (repo_builder.path / "foreshock.toml").write_text(f'[fixes]\ncommits = ["{feature[:8]}"]\n')
    assert "listed in commits (1)" in run_fixes(repo_builder).stdout


def test_a_negative_sample_size_is_rejected(repo_builder):
    repo_builder.commit("Add a job", {"job.py": "a = 1\n"})
    result = run_fixes(repo_builder, "--sample", "-1")
    assert (result.returncode, result.stdout) == (2, "")
    assert "0 or more" in result.stderr
