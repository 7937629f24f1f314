"""Reports progress and warnings on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from foreshock.formatters.terminal import escape_text
from foreshock.progress import AdvanceCallback, ProgressReporter

MIN_LOGGED_TOTAL = 1000
"""Without a terminal, a task is logged when it starts if it has at least this many steps."""


class TerminalReporter(ProgressReporter):
    """Writes to standard error. `quiet` hides progress and warnings, and `verbose` shows log messages."""

    def __init__(self, quiet: bool, verbose: bool) -> None:
        self._quiet, self._verbose = quiet, verbose
        self._is_bar_active = False

    @contextmanager
    def track(self, label: str, total: int | None) -> Iterator[AdvanceCallback]:
        """Show a progress bar for the task `label` of `total` steps, if standard error is a terminal."""
        start_time = time.monotonic()
        if sys.stderr.isatty() and not self._quiet and not self._is_bar_active and total != 0:
            with self._show_progress_bar(label, total) as advance:
                yield advance
        else:
            if (total or 0) >= MIN_LOGGED_TOTAL and not self._quiet:
                _print_to_stderr(f"{label}: {total:,} to go")
            yield lambda _: None
        self.log(f"{label} took {time.monotonic() - start_time:.2f} s")

    def warn(self, text: str) -> None:
        """Print the warning `text`, unless `quiet` is set."""
        if not self._quiet:
            _print_to_stderr(text)

    def log(self, text: str) -> None:
        """Print `text` if `verbose` is set."""
        if self._verbose:
            _print_to_stderr(text)

    @contextmanager
    def _show_progress_bar(self, label: str, total: int | None) -> Iterator[AdvanceCallback]:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        self._is_bar_active = True
        try:
            with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
                task = bar.add_task(escape(escape_text(label)), total=total)
                yield lambda step_count: bar.advance(task, step_count)
        finally:
            self._is_bar_active = False


def _print_to_stderr(text: str) -> None:
    print(escape_text(text), file=sys.stderr)
