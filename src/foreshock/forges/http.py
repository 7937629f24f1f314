"""An HTTP client with pagination and bounded retries that sends its token to only one origin."""

import time
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import Any, Self

import httpx
import msgspec

from foreshock.errors import ForeshockError

MAX_ATTEMPTS = 5
TIMEOUT_SECONDS = 30
RETRY_TIMEOUT_SECONDS = 300
MAX_PAGE_COUNT = 10_000
MAX_RESPONSE_BYTES = 64 << 20
GERRIT_JSON_PREFIX = b")]}'"


class HttpStatusError(ForeshockError):
    """The server rejected a request with `status_code`."""

    def __init__(self, cause: str, hint: str, status_code: int) -> None:
        super().__init__(cause, hint)
        self.status_code = status_code


class TransportError(ForeshockError):
    """A request failed with a network error or a 5xx status. The server may still have applied it."""


STATUS_HINTS = {
    401: "check that the token is set, valid and not expired",
    403: "grant the token permission for this request",
    404: "check the API URL, the project and the number, and that the token has access to the project",
}


class HttpClient:
    """Sends JSON requests with `headers` to paths under `api_url`, and redacts `token` from errors.

    `retry_timeout` is the maximum total delay, in seconds, between the attempts of one request.
    `on_wait` receives a message before each delay.
    """

    def __init__(
        self,
        api_url: str,
        headers: Mapping[str, str],
        token: str | None = None,
        retry_timeout: float = RETRY_TIMEOUT_SECONDS,
        on_wait: Callable[[str], None] = lambda message: None,
    ) -> None:
        self.api_url = api_url
        self.is_authenticated = token is not None
        # Gerrit's token is `user:password`, and is sent in base64.
        token_forms = (token, token.rpartition(":")[2], b64encode(token.encode()).decode()) if token else ()
        self._secrets = [token_form for token_form in token_forms if token_form]
        self._retry_timeout = retry_timeout
        self._on_wait = on_wait
        self._session = httpx.Client(
            headers={"User-Agent": f"foreshock/{version('foreshock')}", **headers}, timeout=TIMEOUT_SECONDS
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._session.close()

    def get_json[T](self, path: str, response_type: type[T], **query: Any) -> T:
        """Send a GET request for `path` with `query`, and decode the response as `response_type`."""
        return self.request_json("GET", path, response_type, query=query)

    def request_json[T](
        self, method: str, path: str, response_type: type[T], body: Any = None, query: Any = None
    ) -> T:
        """Send a `method` request to `path` with `body` and `query`; return a `response_type`."""
        return self._decode_response(
            self._send_with_retries(method, self._build_url(path, query), body), response_type
        )

    def send_json(self, method: str, path: str, body: Any) -> None:
        """Send a `method` request to `path` with the JSON `body`, and discard the response."""
        self._send_with_retries(method, self._build_url(path, None), body)

    def get_pages[T](self, path: str, item_type: type[T], **query: Any) -> Iterator[T]:
        """Yield the items on every page of `path` with `query`, decoded as `item_type`."""
        url = self._build_url(path, {"per_page": 100, **query})
        visited_urls: set[httpx.URL] = set()
        while url not in visited_urls and len(visited_urls) < MAX_PAGE_COUNT:
            visited_urls.add(url)
            response = self._send_with_retries("GET", url, None)
            yield from self._decode_response(response, list[item_type])  # type: ignore[valid-type]
            if link := response.links.get("next"):
                # Only the link's query is used: behind a proxy its host often differs from `api_url`.
                url = url.copy_merge_params(httpx.QueryParams(link["url"].partition("?")[2]))
            elif page := response.headers.get("x-next-page"):
                url = url.copy_set_param("page", page)
            else:
                return
        raise ForeshockError(
            f"pagination of {url.path} loops or exceeds {MAX_PAGE_COUNT:,} pages",
            "check any proxy in front of the server",
        )

    def _build_url(self, path: str, query: Any) -> httpx.URL:
        url = httpx.URL(self.api_url + path)
        return url.copy_merge_params(query) if query else url

    def _send_with_retries(self, method: str, url: httpx.URL, body: Any) -> httpx.Response:
        total_delay = 0.0
        for attempt in range(MAX_ATTEMPTS):
            failure: ForeshockError
            try:
                response = self._send_request(method, url, body)
            except TransportError as error:
                if method == "POST":
                    raise  # POST is not idempotent.
                failure, delay = error, float(2**attempt)
            else:
                if response.is_success:
                    return response
                if response.is_redirect:
                    url = self._resolve_redirect(response)
                    failure, delay = self._make_status_error(response), 0.0
                elif (rate_limit_delay := _get_rate_limit_delay(response, attempt)) is not None:
                    failure, delay = _make_rate_limit_error(url, rate_limit_delay), rate_limit_delay
                else:
                    raise self._make_status_error(response)
            total_delay += delay
            if total_delay > self._retry_timeout or attempt == MAX_ATTEMPTS - 1:
                break
            if delay:
                self._on_wait(f"{failure.cause}; trying again in {delay:.0f} s")
                time.sleep(delay)
        raise failure

    def _send_request(self, method: str, url: httpx.URL, body: Any) -> httpx.Response:
        hint = "check the API URL and the network, then try again"
        try:
            with self._session.stream(method, url, json=body) as stream:
                content = bytearray()
                for chunk in stream.iter_bytes():
                    content += chunk
                    if len(content) > MAX_RESPONSE_BYTES:
                        raise ForeshockError(
                            f"{url.host} sent more than {MAX_RESPONSE_BYTES >> 20} MiB", hint
                        )
        except httpx.RequestError as error:
            raise TransportError(
                self._redact_secrets(f"no response from {url.host}: {error}"), hint
            ) from None
        if stream.is_server_error:
            raise TransportError(
                f"{url.host} returned HTTP {stream.status_code} for {method} {url.path}", hint
            )
        headers = [(name, value) for name, value in stream.headers.raw if name.lower() != b"content-encoding"]
        return httpx.Response(
            stream.status_code, headers=headers, content=bytes(content), request=stream.request
        )

    def _resolve_redirect(self, response: httpx.Response) -> httpx.URL:
        """Return the redirect target of `response`, as for a renamed repository. Reject another origin."""
        current_url = response.url
        target_url = current_url.join(response.headers.get("location", ""))
        if (target_url.scheme, target_url.netloc) != (current_url.scheme, current_url.netloc):
            raise ForeshockError(
                self._redact_secrets(
                    f"{current_url.host} redirects to {target_url.scheme}://{target_url.netloc.decode()}"
                ),
                "the token is not forwarded to another origin; if that URL is correct, pass it as --api-url",
            )
        return target_url

    def _make_status_error(self, response: httpx.Response) -> HttpStatusError:
        status_code, request = response.status_code, response.request
        try:
            message = str(response.json()["message"])
        except ValueError, LookupError, TypeError, RecursionError:
            message = response.text
        message = " ".join(self._redact_secrets(message).split())[:200]
        url = request.url
        cause = f"{url.host} returned HTTP {status_code} for {request.method} {url.path}: {message!r}"
        return HttpStatusError(
            self._redact_secrets(cause),
            STATUS_HINTS.get(status_code, "check the API URL and the project"),
            status_code,
        )

    def _decode_response[T](self, response: httpx.Response, response_type: type[T]) -> T:
        try:
            return msgspec.json.decode(response.content.removeprefix(GERRIT_JSON_PREFIX), type=response_type)
        except (ValueError, RecursionError) as error:
            raise ForeshockError(
                self._redact_secrets(f"cannot parse the response for {response.url.path}: {error}"),
                "check that --api-url is the root of the API, and that --forge matches the server",
            ) from None

    def _redact_secrets(self, text: str) -> str:
        """Mask the token in `text`. Servers and proxies sometimes echo request headers."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text


def _get_rate_limit_delay(response: httpx.Response, attempt: int) -> float | None:
    """Return the seconds to wait after `attempt`, or None if `response` is not a rate limit error.

    GitHub uses status 403 for both rate limits and missing permissions.
    """
    headers = response.headers
    is_exhausted = headers.get("x-ratelimit-remaining") == "0"
    is_rate_limited = is_exhausted or "retry-after" in headers or "rate limit" in response.text.lower()
    if response.status_code != 429 and not (response.status_code == 403 and is_rate_limited):
        return None
    retry_after, reset_at = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    try:
        if retry_after.isdecimal():
            return float(retry_after)
        if retry_after:
            return max(1.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
        if is_exhausted:
            return max(1.0, int(reset_at) - time.time() + 1)
    except ValueError, OverflowError:
        pass
    return float(60 * 2**attempt)


def _make_rate_limit_error(url: httpx.URL, delay: float) -> ForeshockError:
    retry_at = datetime.fromtimestamp(time.time() + min(delay, 86400), UTC)
    return ForeshockError(
        f"the rate limit of {url.host} is exceeded", f"try again after {retry_at:%H:%M} UTC"
    )
