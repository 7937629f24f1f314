"""The state of one command-line invocation, and the process-wide settings that depend on it."""

import atexit
import gc
import os
import signal
import sys
from dataclasses import dataclass

from foreshock.cli.streams import configure_streams

DEFAULT_GC_THRESHOLDS = gc.get_threshold()


@dataclass
class Invocation:
    """The `obj` of the root Typer context."""

    owns_process: bool
    """False if another program called the command line, in which case the interpreter is not tuned."""
    is_verbose: bool = False
    """The parsed value of `--verbose`."""

    def configure_process(self) -> None:
        """Set BLAS threads, the SIGTERM handler and, if `owns_process`, the streams and the collector."""
        # Idle BLAS threads spin, which takes a core from git and slows the import of NumPy.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        signal.signal(signal.SIGTERM, lambda signal_number, _: sys.exit(128 + signal_number))
        if self.owns_process:
            configure_streams()
            # A command is short-lived, and cycle detection took a tenth of the time of a small `mine`.
            gc.set_threshold(1_000_000, 100, 100)
            atexit.register(gc.freeze)

    def restore_garbage_collector(self) -> None:
        """Undo the tuning of the garbage collector, for a command that runs for a long time."""
        gc.set_threshold(*DEFAULT_GC_THRESHOLDS)

    def disable_sklearn_import(self) -> None:
        """Make `import sklearn` fail, if `owns_process`.

        LightGBM imports scikit-learn when it is installed, which takes longer than fitting a checkpoint.
        """
        if self.owns_process:
            sys.modules.setdefault("sklearn", None)  # type: ignore[arg-type]
