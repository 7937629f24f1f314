"""The interface through which long operations report progress and warnings."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

AdvanceCallback = Callable[[int], None]


class ProgressReporter:
    """Discards everything. The command line substitutes a subclass that writes to standard error."""

    @contextmanager
    def track(self, label: str, total: int | None) -> Iterator[AdvanceCallback]:
        """Track the task `label`, of `total` steps if known. Yield a callback that takes completed steps."""
        yield lambda _: None

    def warn(self, text: str) -> None:
        """Report the warning `text`."""

    def log(self, text: str) -> None:
        """Report `text`, a detail that is shown only in verbose mode."""
