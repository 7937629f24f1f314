"""Recognizes examples and test fixtures, whose findings are notes."""

import re

_EXAMPLE_DIRECTORY = re.compile(
    r"(\w+[-_])?(examples?|fixtures?)|examples[-_]\w+|samples?|test[-_]?data|__tests__"
)
_TEST_DIRECTORY = re.compile(r"((unit|integration|e2e|acceptance)[-_]?)?tests?|testing|e2e")
_ENVIRONMENTS_DIRECTORY = re.compile(
    r"(.*[-_.])?(env(ironment)?s?|stages?|live|accounts?|workspaces?|deployments?|stacks?|clusters?)"
)


def is_example_path(path: str) -> bool:
    """Whether `path` is in an example or a test suite. `environments/test/` is a deployed environment."""
    is_environment = False
    for directory in path.lower().split("/")[:-1]:
        if _EXAMPLE_DIRECTORY.fullmatch(directory):
            return True
        if not is_environment and _TEST_DIRECTORY.fullmatch(directory):
            return True
        is_environment = is_environment or bool(_ENVIRONMENTS_DIRECTORY.fullmatch(directory))
    return False
