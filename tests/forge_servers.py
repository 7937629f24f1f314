"""Loopback servers with the documented pagination, errors and limits of GitHub, GitLab and Gerrit."""

import json
import re
import threading
from base64 import b64encode
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

TOKEN = "s3cret-t0ken"


def format_timestamp(day):
    """Return the ISO 8601 time that is `day` days after a fixed epoch."""
    return datetime.fromtimestamp(1_600_000_000 + day * 86_400, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class RecordedRequest(NamedTuple):
    method: str
    path: str
    query: dict
    headers: object
    body: object


class ForgeServer:
    """Records requests. `intercept(request)` may return (status, headers, body) to replace the response."""

    api_path = ""

    def __init__(self):
        self.requests = []
        self.intercept = lambda request: None
        server = self

        class RequestHandler(BaseHTTPRequestHandler):
            def send_reply(self):
                path, _, query = self.path.partition("?")
                request_body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                fields = {}
                for key, value in parse_qsl(query):
                    fields[key] = f"{fields[key]} {value}" if key in fields else value
                request = RecordedRequest(
                    self.command, path, fields, self.headers, json.loads(request_body or "null")
                )
                server.requests.append(request)
                status, headers, body = server.intercept(request) or server.handle_request(request)
                content = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(content)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PUT = do_PATCH = send_reply

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler)
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = self.origin + self.api_path

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def list_write_methods(self):
        return [
            request.method
            for request in self.requests
            if request.method != "GET" and "graphql" not in request.path
        ]

    def build_page_response(self, request, items, default_page_size):
        page_size, page = (
            min(100, int(request.query.get("per_page", default_page_size))),
            int(request.query.get("page", 1)),
        )
        headers = self.build_next_page_headers(request, page + 1) if page * page_size < len(items) else {}
        return 200, headers, items[(page - 1) * page_size : page * page_size]


class CommentServer(ForgeServer):
    def __init__(self):
        super().__init__()
        self.comments = []
        self.is_writable = True
        self.resources = {}
        self.merged_requests = []

    def add_comment(self, user, body):
        self.comments.append({"id": 1000 + len(self.comments), self.author_field: user, "body": body})

    def write_comment(self, request, comment_id=None):
        if not self.is_writable:
            return 403, {}, {"message": "Resource not accessible by integration"}
        if len(request.body["body"]) > 65_536:
            return 422, {}, {"message": "Body is too long"}
        if comment_id is None:
            self.add_comment(self.account, request.body["body"])
            return 201, {}, self.comments[-1]
        # As on the real forges, write permission allows editing any account's comment.
        comment = next(comment for comment in self.comments if comment["id"] == int(comment_id))
        comment["body"] = request.body["body"]
        return 200, {}, comment

    def get_resource(self, request, name):
        content = self.resources.get(name)
        if isinstance(content, list):
            return self.build_page_response(request, content, 20)
        return (200, {}, content) if content else (404, {}, {"message": "Not Found"})


class GitHubServer(CommentServer):
    forge, api_path, project, author_field = "github", "/api/v3", "acme/infra", "user"

    def __init__(self):
        super().__init__()
        self.account = {"id": 1, "login": "github-actions[bot]", "type": "Bot"}

    def build_next_page_headers(self, request, page):
        query = urlencode(request.query | {"page": page})
        return {"Link": f'<{self.url}/repositories/1/any?{query}>; rel="next", <{self.url}/x>; rel="last"'}

    def handle_request(self, request):
        if request.headers["Authorization"] != f"token {TOKEN}":
            return 401, {}, {"message": "Bad credentials"}
        route = (
            f"{request.method} {request.path.removeprefix(self.api_path).removeprefix('/repos/acme/infra')}"
        )
        if route == "GET /user":
            forbidden_response = 403, {}, {"message": "Resource not accessible by integration"}
            return forbidden_response if self.account["type"] == "Bot" else (200, {}, self.account)
        if route == "POST /api/graphql":
            return 200, {}, {"data": {"viewer": {"login": self.account["login"]}}}
        if route == "GET /issues/7/comments" and not self.merged_requests:
            return self.build_page_response(request, self.comments, 30)
        if match := re.fullmatch(r"POST /issues/7/comments|PATCH /issues/comments/(\d+)", route):
            return self.write_comment(request, match[1])
        if route == "GET /pulls":
            assert (
                request.query.items() >= {"state": "closed", "sort": "updated", "direction": "desc"}.items()
            )
            return self.build_page_response(
                request, sorted(self.merged_requests, key=lambda pull: pull["updated_at"], reverse=True), 30
            )
        return self.get_resource(request, route.removeprefix("GET "))

    def add_merged_request(self, number, day, reviews=(), inline=(), comments=(), commits=(), **fields):
        pull = {"number": number, "user": {"id": 10, "login": "ada"}, "head": {"sha": "f" * 40}}
        pull |= {
            "created_at": format_timestamp(day - 4),
            "merged_at": format_timestamp(day),
            "updated_at": format_timestamp(day),
        }
        self.merged_requests.append(pull | {"merge_commit_sha": f"{number:040x}"} | fields)
        for name, items in {"reviews": reviews, "comments": inline, "commits": commits}.items():
            self.resources[f"/pulls/{number}/{name}"] = list(items)
        self.resources[f"/issues/{number}/comments"] = list(comments)


class GitLabServer(CommentServer):
    forge, api_path, project, author_field = "gitlab", "/api/v4", "acme/infra", "author"

    def __init__(self):
        super().__init__()
        self.account = {"id": 1, "username": "project_5_bot_1a2b"}

    def build_next_page_headers(self, request, page):
        return {"x-next-page": page}

    def handle_request(self, request):
        if request.headers["PRIVATE-TOKEN"] != TOKEN:
            return 401, {}, {"message": "401 Unauthorized"}
        path = re.sub("^/api/v4(/projects/(5|acme%2Finfra)/merge_requests)?", "", request.path)
        route = f"{request.method} {path}"
        if route == "GET /user":
            return 200, {}, self.account
        if route == "GET /7/notes" and not self.merged_requests:
            return self.build_page_response(
                request, self.comments[:: 1 if request.query.get("sort") == "asc" else -1], 20
            )
        if match := re.fullmatch(r"POST /7/notes|PUT /7/notes/(\d+)", route):
            return self.write_comment(request, match[1])
        if route == "GET ":
            assert request.query.items() >= {"state": "merged", "order_by": "updated_at"}.items()
            matches = [
                item
                for item in self.merged_requests
                if item["updated_at"] <= request.query.get("updated_before", "9")
            ]
            return self.build_page_response(
                request, sorted(matches, key=lambda item: item["updated_at"], reverse=True), 20
            )
        return self.get_resource(request, path)

    def add_merged_request(self, number, day, notes=(), versions=(), approved_by=(), commits=(), **fields):
        request = {"iid": number, "author": {"id": 10, "username": "ada"}, "sha": f"{number:040x}"}
        request |= {
            "created_at": format_timestamp(day - 4),
            "merged_at": format_timestamp(day),
            "updated_at": format_timestamp(day),
        }
        self.merged_requests.append(request | {"merge_commit_sha": None, "squash_commit_sha": None} | fields)
        for name, items in {"notes": notes, "versions": versions, "commits": commits}.items():
            self.resources[f"/{number}/{name}"] = list(items)
        self.resources[f"/{number}/approvals"] = {"approved_by": [{"user": user} for user in approved_by]}


class GerritServer(ForgeServer):
    forge, api_path, project = "gerrit", "/r", "acme/infra"
    MAX_PAGE_SIZE = 40

    def __init__(self):
        super().__init__()
        self.merged_requests = []

    @staticmethod
    def format_timestamp(day):
        return format_timestamp(day).replace("T", " ").replace("Z", ".000000000")

    def handle_request(self, request):
        is_authenticated = (
            request.headers["Authorization"] == f"Basic {b64encode(f'bot:{TOKEN}'.encode()).decode()}"
        )
        if (request.path, is_authenticated) not in (("/r/a/changes/", True), ("/r/changes/", False)):
            return 401, {}, b"Unauthorized"
        assert {"MESSAGES", "CURRENT_REVISION", "DETAILED_LABELS"} <= set(request.query["o"].split())
        query = re.fullmatch(
            r'project:"acme/infra" status:merged(?: before:"(.+) \+0000")?', request.query["q"]
        )
        matches = [change for change in self.merged_requests if change["updated"][:19] <= (query[1] or "9")]
        matches = sorted(matches, key=lambda change: change["updated"], reverse=True)[
            int(request.query["S"]) :
        ]
        page = matches[: min(self.MAX_PAGE_SIZE, int(request.query["n"]))]
        if len(page) < len(matches):
            page[-1] = page[-1] | {"_more_changes": True}
        return 200, {}, b")]}'\n" + json.dumps(page).encode()

    def add_merged_request(self, number, day, patch_sets=1, **fields):
        commit = f"{number:040x}"
        change = {"_number": number, "owner": {"_account_id": 10}, "created": self.format_timestamp(day - 4)}
        change |= {
            "submitted": self.format_timestamp(day),
            "updated": self.format_timestamp(day),
            "current_revision": commit,
        }
        self.merged_requests.append(change | {"revisions": {commit: {"_number": patch_sets}}} | fields)
