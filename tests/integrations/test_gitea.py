"""`comment`, and the Action's fetch, against a real Gitea on loopback."""

import json
import os
import socket
import subprocess
import time

import httpx
import pytest

from foreshock.forges.base import COMMENT_MARKER
from tools import ROOT, find_tool

SETTINGS = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
DISABLE_GIT_HOOKS = true
[repository]
DEFAULT_BRANCH = main
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Error
"""


class GiteaServer:
    def __init__(self, directory, environment):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        self.origin = f"http://127.0.0.1:{port}"
        (directory / "app.ini").write_text(SETTINGS.format(port=port))
        self.command = [find_tool("gitea"), "--work-path", directory, "--config", directory / "app.ini"]
        self.environment = environment
        self.run_admin_command("migrate")
        self.author_token = self.create_account("ada", "all")

    def run_admin_command(self, arguments):
        result = subprocess.run(
            [*self.command, *arguments.split()], env=self.environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def create_account(self, name, scopes):
        """Create the user `name` and return an access token with `scopes`."""
        options = (
            f"--username {name} --email {name}@example.com --random-password --must-change-password=false"
        )
        stdout = self.run_admin_command(
            f"admin user create {options} --access-token --access-token-scopes {scopes}"
        )
        return stdout.partition("Access token was successfully created...")[2].split()[0]

    def wait_until(self, predicate):
        for _ in range(600):
            try:
                if predicate():
                    return
            except httpx.TransportError:
                pass
            time.sleep(0.1)
        pytest.fail("timed out after 60 s waiting for Gitea")


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    directory = tmp_path_factory.mktemp("gitea")
    environment = {"PATH": os.environ["PATH"], "HOME": str(directory)}
    server = GiteaServer(directory, environment)
    with subprocess.Popen([*server.command, "web"], env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            server.wait_until(lambda: httpx.get(f"{server.origin}/api/healthz").is_success)
            yield server
        finally:
            process.kill()


def test_a_pull_request_gets_one_comment_and_a_push_updates_it(gitea, upstream, environment, tmp_path):
    author_token, bot_token = gitea.author_token, gitea.create_account("bot", "write:issue,read:user")
    with httpx.Client(
        base_url=f"{gitea.origin}/api/v1", headers={"Authorization": f"token {author_token}"}, timeout=60
    ) as api:
        api.post("/user/repos", json={"name": "infra"}).raise_for_status()
        # With this the bot could edit anyone's comment, so only foreshock's own check protects them.
        api.put("/repos/ada/infra/collaborators/bot", json={"permission": "admin"}).raise_for_status()
        remote = gitea.origin.replace("://", f"://ada:{author_token}@") + "/ada/infra.git"
        upstream.run_git("push", "-q", remote, "main", "topic")
        gitea.wait_until(lambda: api.get("/repos/ada/infra/branches/topic").is_success)
        api.post(
            "/repos/ada/infra/pulls", json={"base": "main", "head": "topic", "title": "Cluster"}
        ).raise_for_status()
        comments_path = "/repos/ada/infra/issues/1/comments"

        def run_job():
            """Run `foreshock comment` as Gitea Actions does, with Gitea's own pull request payload."""
            gitea.wait_until(
                lambda: api.get("/repos/ada/infra/pulls/1").json()["head"]["sha"] == upstream.get_head()
            )
            event = tmp_path / "event.json"
            event.write_text(json.dumps({"pull_request": api.get("/repos/ada/infra/pulls/1").json()}))
            variables = {"GITHUB_API_URL": f"{gitea.origin}/api/v1", "GITHUB_REPOSITORY": "ada/infra"}
            variables |= {"GITHUB_EVENT_PATH": str(event), "GITEA_TOKEN": bot_token}
            command = ["foreshock", "comment", "--fail-above", "100"]
            result = subprocess.run(
                command, cwd=upstream.path, env=environment | variables, capture_output=True, text=True
            )
            assert result.returncode == 0, result.stderr
            assert bot_token not in result.stdout + result.stderr
            return result.stdout, [
                (comment["id"], comment["user"]["login"], comment["body"])
                for comment in api.get(comments_path).json()
            ]

        api.post(comments_path, json={"body": f"{COMMENT_MARKER}\nNot the bot's"}).raise_for_status()
        stdout, (imitation, first) = run_job()
        assert stdout.startswith("Created")
        assert first[1] == "bot"
        assert upstream.get_head()[:10] in first[2]

        for number in range(150):
            api.post(comments_path, json={"body": f"Remark {number}"}).raise_for_status()
        upstream.commit(
            "Ask @ada <img src=x> | #1", {"@ada <img src=x> `#1`.tf": 'variable "@ada" {}\n' * 200}
        )
        upstream.run_git("push", "-q", remote, "topic")
        stdout, (unchanged_imitation, second, *others) = run_job()
        assert stdout.startswith("Updated")
        assert (unchanged_imitation, second[0]) == (imitation, first[0])
        assert upstream.get_head()[:10] in second[2]
        assert [body for _, _, body in others] == [f"Remark {number}" for number in range(150)]

        page = api.get(f"{gitea.origin}/ada/infra/pulls/1").text
        comment_html = page.partition(f'id="issuecomment-{first[0]}"')[2].partition("render-content")[2]
        comment_html = comment_html.partition("raw-content")[0]
        assert "@ada &lt;img src=x&gt;" in comment_html
        assert not any(markup in comment_html for markup in ("<img", 'href="/ada"', "ref-issue"))


def test_the_action_fetches_private_history_without_persisted_credentials(
    gitea, upstream, environment, tmp_path
):
    token, url, work_tree = gitea.author_token, f"{gitea.origin}/ada/secret.git", tmp_path / "work"
    authenticated_url = url.replace("://", f"://ada:{token}@")
    project = {"name": "secret", "private": True}
    httpx.post(
        f"{gitea.origin}/api/v1/user/repos", json=project, auth=("ada", token), timeout=60
    ).raise_for_status()
    upstream.run_git("push", "-q", authenticated_url, "main", "topic")
    upstream.run_git("clone", "-q", "--depth=1", "--branch=topic", authenticated_url, work_tree)
    upstream.run_git("-C", work_tree, "remote", "set-url", "origin", url)

    def fetch_history(server):
        variables = {
            "FORESHOCK_TOKEN": token,
            "GITHUB_SERVER_URL": server,
            "GITHUB_OUTPUT": tmp_path / "output",
        }
        variables |= {"HEAD_SHA": upstream.get_head(), "GIT_TERMINAL_PROMPT": "0"}
        script = ["bash", ROOT / "integrations/github/fetch-history.sh"]
        return subprocess.run(
            script, cwd=work_tree, env=environment | variables, capture_output=True, text=True
        )

    assert "could not read Username" in fetch_history("https://another.example").stderr
    assert fetch_history(gitea.origin).returncode == 0
    assert (tmp_path / "output").read_text() == f"mainline={upstream.run_git('rev-parse', 'main')}\n"
    assert upstream.run_git("-C", work_tree, "rev-list", "--count", "HEAD") == "15"
