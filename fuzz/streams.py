"""Checks that corrupt git output is parsed or raises `GitError`.

Usage: `python fuzz/streams.py -max_total_time=60`.
"""

import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["foreshock"]):
    from foreshock.git.command import GitError
    from foreshock.git.diff_stream import parse_diffs

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from git_streams import capture_diff_outputs

with TemporaryDirectory() as directory:
    DIFF_OUTPUTS = capture_diff_outputs(directory)


def fuzz_diff_parser(data):
    """Apply the edits that `data` encodes to real output. Random bytes would rarely form a valid header."""
    provider = atheris.FuzzedDataProvider(data)
    ids, output = provider.PickValueInList(DIFF_OUTPUTS)
    while provider.remaining_bytes():
        offset, removed_count = provider.ConsumeIntInRange(0, len(output)), provider.ConsumeIntInRange(0, 100)
        output = (
            output[:offset]
            + provider.ConsumeBytes(provider.ConsumeIntInRange(0, 8))
            + output[offset + removed_count :]
        )
    with suppress(GitError):
        assert len(list(parse_diffs(output, ids))) == len(ids)


if __name__ == "__main__":
    atheris.Setup(sys.argv, fuzz_diff_parser)
    atheris.Fuzz()
