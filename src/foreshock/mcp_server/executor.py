"""Runs tool calls one at a time on a long-lived session, with progress and cancellation."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Event
from time import monotonic
from typing import override

from foreshock.api.project import Project
from foreshock.progress import AdvanceCallback, ProgressReporter
from foreshock.session.repository_session import RepositorySession
from foreshock.session.snapshot import HistorySnapshot

PROGRESS_INTERVAL_SECONDS = 0.5

type ProgressSender = Callable[[float, float | None, str], Awaitable[None]]


class CallCancelledError(Exception):
    """Stops the work of a call that the client has cancelled. Commits that are already stored stay."""


@dataclass(frozen=True)
class _SessionProject(Project):
    """A project whose calls share `session`."""

    session: RepositorySession

    @override
    def run[Outcome](self, work: Callable[[HistorySnapshot], Outcome]) -> Outcome:
        return self.session.run(work)


class _CallReporter(ProgressReporter):
    """Forwards the progress of the running call, and raises in it once it is cancelled."""

    def __init__(self) -> None:
        self.start_call(lambda *_: None, Event())

    def start_call(self, notify: Callable[[int, int | None, str], object], cancelled: Event) -> None:
        """Send the next call's progress to `notify`, until `cancelled` is set."""
        self._notify, self._cancelled = notify, cancelled
        self._step_count, self._notified_at = 0, 0.0

    @override
    @contextmanager
    def track(self, label: str, total: int | None) -> Iterator[AdvanceCallback]:
        # The protocol requires progress to increase throughout a call, so steps accumulate over its tasks.
        final_count = None if total is None else self._step_count + total + 1

        def advance(step_count: int) -> None:
            if self._cancelled.is_set():
                raise CallCancelledError
            self._step_count += step_count
            if step_count and monotonic() - self._notified_at >= PROGRESS_INTERVAL_SECONDS:
                self._notified_at = monotonic()
                self._notify(self._step_count, final_count, label)

        advance(1)
        yield advance


class ProjectExecutor:
    """Keeps the repository of `project` open, and runs calls on it outside the event loop."""

    def __init__(self, project: Project) -> None:
        self._reporter = _CallReporter()
        options = replace(project.options, reporter=self._reporter)
        self._project = _SessionProject(options, RepositorySession(options))
        self._thread = ThreadPoolExecutor(max_workers=1)

    def close(self) -> None:
        """Wait for the running call, and close the repository."""
        self._thread.shutdown(cancel_futures=True)
        self._project.session.close()

    async def run_in_thread[Outcome](
        self, work: Callable[[Project], Outcome], send_progress: ProgressSender
    ) -> Outcome:
        """Return the result of `work` on the project, passing its progress to `send_progress`."""
        loop, cancelled = asyncio.get_running_loop(), Event()

        async def forward_progress(progress: int, total: int | None, label: str) -> None:
            await send_progress(progress, total, label)

        def run_call() -> Outcome:
            self._reporter.start_call(
                lambda *update: asyncio.run_coroutine_threadsafe(forward_progress(*update), loop), cancelled
            )
            return work(self._project)

        try:
            return await loop.run_in_executor(self._thread, run_call)
        finally:
            cancelled.set()
