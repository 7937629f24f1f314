"""Standard output and error that tolerate a closed pipe and any encoding."""

import io
import sys
from collections.abc import Buffer
from typing import override


class PipeWriter(io.FileIO):
    """Discards output once the reader has exited, so that the command finishes with its own exit status."""

    @override
    def write(self, data: Buffer, /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return memoryview(data).nbytes


def configure_streams() -> None:
    """Make the standard streams escape what they cannot encode, and ignore a closed pipe."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            continue
        if stream.isatty():
            stream.reconfigure(errors="backslashreplace")
            continue
        buffer = io.BufferedWriter(PipeWriter(stream.fileno(), "w", closefd=False))
        setattr(sys, name, io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", line_buffering=True))
