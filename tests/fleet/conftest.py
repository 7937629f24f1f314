import threading
from base64 import b64encode
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest


class GitHttpServer(ThreadingHTTPServer):
    """Serves the repositories in `directory` over git's dumb HTTP protocol, with basic authentication."""

    password = "sw0rdfish-9"

    def __init__(self, directory):
        super().__init__(("127.0.0.1", 0), partial(BasicAuthHandler, directory=directory))
        self.directory = directory
        self.requested_paths = []
        self.on_request = lambda path: None

    def publish_repository(self, repo_builder):
        repo_builder.run_git("repack", "-adq")
        repo_builder.run_git("update-server-info")
        return self.get_url(repo_builder.path.name)

    def move_credentials_to_netrc(self, urls):
        """Return `urls` without credentials, which workers then read from their own `~/.netrc`."""
        (self.directory / ".netrc").write_text(f"machine 127.0.0.1 login ci-robot password {self.password}\n")
        return [url.replace(f"ci-robot:{self.password}@", "") for url in urls]

    def get_url(self, name, password=password):
        return f"http://ci-robot:{password}@127.0.0.1:{self.server_port}/{name}/.git"


class BasicAuthHandler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if (
            self.headers["Authorization"]
            != f"Basic {b64encode(f'ci-robot:{GitHttpServer.password}'.encode()).decode()}"
        ):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()
            return
        self.server.requested_paths.append(self.path)
        self.server.on_request(self.path)
        super().do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def serve_repositories(directory):
    with pytest.MonkeyPatch.context() as monkeypatch, GitHttpServer(directory) as server:
        variables = {"no_proxy": "127.0.0.1", "HOME": str(directory), "GIT_CONFIG_NOSYSTEM": "1"}
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def git_server(tmp_path):
    with serve_repositories(tmp_path) as server:
        yield server


@pytest.fixture(scope="module")
def module_git_server(tmp_path_factory):
    with serve_repositories(tmp_path_factory.mktemp("served")) as server:
        yield server
