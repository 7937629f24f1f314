"""The pre-commit hook. It runs `score --staged`, and blocks only with `--fail-above` or `--fail-on`."""

import sys
from argparse import ArgumentParser

from foreshock.cli.main import EXIT_ERROR, EXIT_GATE_FAILED, run_command_line


def run_hook(arguments: list[str]) -> int:
    """Score the index with the extra `score` options in `arguments`, and return the hook's exit code."""
    # Parsed separately, so that a usage error in another option does not block an advisory hook.
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--fail-above")
    parser.add_argument("--fail-on")
    options, _ = parser.parse_known_args(arguments)
    is_advisory = options.fail_above is None and options.fail_on is None
    exit_code = run_command_line(["score", "--staged", *arguments], owns_process=True)
    if is_advisory and exit_code in (EXIT_GATE_FAILED, EXIT_ERROR):
        print("This hook only advises, so the commit goes ahead.")
        return 0
    return exit_code


if __name__ == "__main__":
    sys.exit(run_hook(sys.argv[1:]))
