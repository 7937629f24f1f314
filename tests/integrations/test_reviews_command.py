import subprocess

from forge_servers import TOKEN, GitHubServer


def test_an_interrupted_import_resumes_and_does_not_change_the_score(upstream, environment):
    def run_foreshock(*arguments):
        variables = environment | {"GITHUB_TOKEN": TOKEN}
        return subprocess.run(
            ["foreshock", *arguments], cwd=upstream.path, env=variables, capture_output=True, text=True
        )

    score = run_foreshock("score", "--format", "json")
    with GitHubServer() as server:
        for number, commit in enumerate(upstream.run_git("rev-list", "-10", "main").split(), 1):
            server.add_merged_request(number, day=30 - number, merge_commit_sha=commit)
        command = ("reviews", "--api-url", server.url, "--project", server.project)
        server.intercept = lambda request: (429, {"Retry-After": 3000}, {}) if "/4/" in request.path else None
        interrupted = run_foreshock(*command)
        assert interrupted.returncode == 2
        assert "3 reviews are stored" in " ".join(interrupted.stderr.split())
        server.intercept = lambda request: None
        resumed = run_foreshock(*command)
    assert resumed.stdout == "Imported 7 reviews; 10 stored. They cover 10 of the mainline's 13 commits.\n"
    assert (score.returncode, score.stdout) == (1, run_foreshock("score", "--format", "json").stdout)
