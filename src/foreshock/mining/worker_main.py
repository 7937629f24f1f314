"""The entry point of a mining worker process.

Standard input carries pickles: the object database's spec with the mining configuration, then chunks of
tasks. Standard output carries one pickled result per chunk.
"""

import gc
import os
import pickle
import signal
import sys
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from time import process_time
from typing import IO, Any

from foreshock.errors import ForeshockError
from foreshock.git.object_database import ObjectDatabase
from foreshock.mining.preparation import CommitPreparer


def main() -> None:
    """Prepare chunks of commits until standard input closes."""
    # Preparation allocates millions of small objects and almost no cycles.
    gc.set_threshold(1_000_000, 100, 100)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # Text that a library prints must not corrupt the results.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    requests: SimpleQueue[Any] = SimpleQueue()
    responses: SimpleQueue[bytes] = SimpleQueue()
    exit_code = 1
    try:
        spec, config = pickle.load(sys.stdin.buffer)
        with ObjectDatabase(spec) as objects:
            preparer = CommitPreparer(objects, config)
            Thread(target=_read_requests, args=(sys.stdin.buffer, requests), daemon=True).start()
            Thread(target=_write_responses, args=(responses, output), daemon=True).start()
            _serve_requests(preparer, requests, responses)
    except SystemExit:
        exit_code = 128 + signal.SIGTERM
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
    finally:
        # A normal exit would wait for the locks that the two threads hold on the pipes.
        os._exit(exit_code)


def _serve_requests(
    preparer: CommitPreparer, requests: SimpleQueue[Any], responses: SimpleQueue[bytes]
) -> None:
    reported_time = 0.0
    while True:
        result: object
        try:
            result = list(preparer.prepare_commits(requests.get()))
        except ForeshockError as error:
            # A subclass with its own constructor would not survive pickling.
            result = ForeshockError(error.cause, error.hint)
        except OSError as error:
            result = ForeshockError(str(error), "check the free space in the temporary directory")
        current_time = process_time()
        responses.put(pickle.dumps((result, current_time - reported_time)))
        reported_time = current_time


def _read_requests(stream: IO[bytes], requests: SimpleQueue[Any]) -> None:
    """Queue each chunk from `stream`, and stop the worker at its end, which also follows a killed parent."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(stream))
    os.kill(os.getpid(), signal.SIGTERM)


def _write_responses(responses: SimpleQueue[bytes], stream: IO[bytes]) -> None:
    """Write `responses` to `stream`, so that a full pipe does not block work on the next chunk."""
    with suppress(BrokenPipeError):
        while True:
            stream.write(responses.get())
            stream.flush()


if __name__ == "__main__":
    main()
