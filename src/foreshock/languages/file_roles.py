"""Classifies a file's role by the evidence in its path. Without evidence, a file is production code."""

import re
from functools import lru_cache, partial

from foreshock.config.settings import FileRole as FileRole
from foreshock.languages.registry import is_terraform

_compile = partial(re.compile, flags=re.VERBOSE | re.IGNORECASE)

_GENERATED_FILE = _compile(r"""
    (\.lock|\.lock\.hcl|-lock\.(json|ya?ml)|\.lockb|\.min\.(js|css)|\.([cm]?js|css|ts)\.map
        |\.pb\.(go|cc|h)|_pb2\.py|\.pot?)$
    | (^|/)(go\.sum|npm-shrinkwrap\.json)$
    | (^|/)(translations|locales?)/[^/]*\.ts$
    | (^|/)(node_modules|\.terraform|\.yarn|\.venv)/
""")
_DOCS_FILE = _compile(r"""
    \.(md|markdown|rst|adoc|qdoc|qdocinc|tex|pod|man)$
    | (^|/)(readme|changelog|changes|news|license|licence|copying|authors|notice|codeowners)(\.txt)?$
""")
_PIPELINE_FILE = _compile(r"""
    ^(\.(github|gitea|forgejo)/(workflows|actions)|\.gitlab/ci|\.circleci|\.buildkite|\.woodpecker|\.?zuul\.d)/
    | (^|/)(jenkinsfile|[^/]*\.gitlab-ci\.ya?ml|\.(travis|drone|cirrus|woodpecker|zuul|appveyor)\.ya?ml)$
""")
_TEST_FILE = _compile(r"""
    (^|/)(test_|tst_|conftest\.|tests?\.)[^/]*$ | ([-_.](tests?|spec)|(?-i:[a-z]Tests?))\.\w+$
""")
_TERRAFORM_TEST_FILE = _compile(r"\.(tftest|tofutest|tfmock)\.(hcl|json)$")
_BUILD_FILE = _compile(r"""
    (^|/)\.[^/]+$
    | (^|/)\.(github|gitlab|gitea|vscode|idea|settings|devcontainer|husky|mvn|tx|config|cargo
        |storybook|phan|git-crypt|cursor|claude|agents)/
    | (^|/)(makefile(\.\w+)?|cmakelists\.txt|configure\.ac|meson\.build|tox\.ini|setup\.(py|cfg)
        |pyproject\.toml|package\.json|pom\.xml|go\.mod|cargo\.toml|gemfile|manifest\.in
        |[\w-]*requirements[\w-]*\.txt)$
    | \.(cmake|mk|pro|pri|gradle|m4|vcx?proj|sln|pbxproj|gemspec)$
""")
_DATA_FILE = _compile(r"\.(json|csv|tsv|xml|svg|txt|ui|dat|sample|log|snap)$")
_JSON_TEMPLATE = _compile(r"""
    (^|/)(cloudformation|cfn|k8s|kubernetes)/.*\.json$ | [./](template|cfn?)\.json$ | (^|/)azuredeploy\.json$
""")
_DEPLOYMENT_FILE = _compile(r"\.ya?ml$ | (^|/)(dockerfile|containerfile|\.env)[^/]*$")
_APPLICATION_FILE = _compile(r"\.([cm]?[jt]sx?|vue|svelte|astro|py|rb|go|php|java|kt|cs|rs|exs?|erb)$")
_BUNDLED_FILE = _compile(r"\.(js|css|[ch](pp)?|cc|jar)$")

_VENDOR_DIRECTORY = _compile(r"vendor | third_?party | 3rdparty")
_DOCS_DIRECTORY = _compile(r"docs? | documentation | releasenotes | api-ref | \.changes(et)?")
_TEST_DIRECTORY = _compile(r"""
    ([\w.-]+[-_])?(tests|unittests?|testdata|fixtures|e2e) | __tests__
    | ([\w.-]+[-_])?(unit|integration|functional|system|smoke|regression|acceptance|e2e|fuzz|api|ui)[-_]test
""")
_AMBIGUOUS_TEST_DIRECTORY = _compile(r"test | testing | specs?")
"""Also the name of a deployed environment, a feature or an API description."""
_COLLECTION_DIRECTORY = _compile(r"""
    environments? | envs? | stages | accounts | clusters | overlays | inventor(y|ies) | (group|host)_vars
    | stacks | live | workspaces | charts | roles | modules
    | components | features | pages | routes | views | controllers | models | screens | handlers | commands
""")
"""Each subdirectory is one of the product's environments or parts, whatever its name."""
_APPLICATION_DIRECTORY = _compile(r"app | api | pages | routes | components | controllers | internal | pkg")
_DEPLOYMENT_DIRECTORY = _compile(r"""
    \.?(deploy(ments?)?|infra(structure)?|k8s|kubernetes|kustomize|helm|manifests|cloudformation|config)
""")


@lru_cache(maxsize=1 << 16)
def get_file_role(path: str, can_be_generated: bool = True) -> FileRole:
    """Return the role that `path` indicates. If not `can_be_generated`, ignore the signs of that role."""
    directories = tuple(path.split("/")[:-1])
    name_offset = max(path.rfind("/"), 0)
    if can_be_generated and (_GENERATED_FILE.search(path) or _is_vendored(path, directories)):
        return "generated"
    if _DOCS_FILE.search(path, name_offset):
        return "docs"
    if _PIPELINE_FILE.search(path):
        return "code"
    if _is_in_docs_directory(path, directories):
        return "docs"
    if _has_test_name(path) or _is_in_test_directory(path, directories):
        return "test"
    if is_terraform(path) or _JSON_TEMPLATE.search(path):
        return "code"
    if _BUILD_FILE.search(path):
        return "build"
    return "data" if _DATA_FILE.search(path, name_offset) else "code"


@lru_cache(maxsize=1 << 12)
def _find_directories(directories: tuple[str, ...], pattern: re.Pattern[str]) -> list[int]:
    """Return the indices of the `directories` that match `pattern` and are not members of a collection."""
    return [
        index
        for index, name in enumerate(directories)
        if pattern.fullmatch(name) and not (index and _COLLECTION_DIRECTORY.fullmatch(directories[index - 1]))
    ]


def _is_vendored(path: str, directories: tuple[str, ...]) -> bool:
    # A vendored tree has a directory per package, or single-file libraries. A module has its own files.
    return any(
        index < len(directories) - 1 or _BUNDLED_FILE.search(path) or not (index or is_terraform(path))
        for index in _find_directories(directories, _VENDOR_DIRECTORY)
    )


def _is_in_docs_directory(path: str, directories: tuple[str, ...]) -> bool:
    indices = _find_directories(directories, _DOCS_DIRECTORY)
    if not indices or is_terraform(path):
        return False
    parents = directories[: indices[0]]
    is_in_application = parents[-1:] == ("src",) or any(map(_APPLICATION_DIRECTORY.fullmatch, parents))
    return not (is_in_application and _APPLICATION_FILE.search(path))


def _has_test_name(path: str) -> bool:
    # In `test.tfvars` and `values-test.yaml`, "test" is an environment.
    name = path.rpartition("/")[2]
    if _TERRAFORM_TEST_FILE.search(name):
        return True
    return bool(_TEST_FILE.search(name)) and not is_terraform(path) and not _DEPLOYMENT_FILE.search(name)


@lru_cache(maxsize=1 << 12)
def _is_test_directory_name(name: str) -> bool:
    return bool(_TEST_DIRECTORY.fullmatch(name))


def _is_in_test_directory(path: str, directories: tuple[str, ...]) -> bool:
    if any(map(_is_test_directory_name, directories)):
        return True
    indices = _find_directories(directories, _AMBIGUOUS_TEST_DIRECTORY)
    if not indices:
        return False
    parents = directories[: indices[0]]
    if is_terraform(path):
        # Terratest keeps its configurations below a top-level `test`. Terragrunt keeps an environment there.
        return not parents and len(directories) > 1 and path.endswith((".tf", ".tofu"))
    if _DEPLOYMENT_FILE.search(path):
        return not any(map(_DEPLOYMENT_DIRECTORY.fullmatch, parents))
    return parents[-2:] != ("src", "app")
