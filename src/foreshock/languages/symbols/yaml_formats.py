"""Extracts the units of infrastructure YAML. The format of each document is recognized by its content."""

from collections.abc import Iterator

from foreshock.languages.symbols.helm import extract_template_resources, is_resource_template
from foreshock.languages.symbols.parser import check_nesting
from foreshock.languages.symbols.records import Symbol
from foreshock.languages.symbols.yaml_nodes import YamlValue, parse_documents

_GITLAB_GLOBAL_KEYS = frozenset(
    "after_script before_script cache default image include services spec stages "  # noqa: SIM905
    "variables workflow".split()
)
_GITLAB_JOB_KEYS = frozenset(("script", "trigger", "extends"))
_COMPOSE_SERVICE_KEYS = frozenset(("image", "build", "extends"))
_ANSIBLE_PLAY_KEYS = frozenset(("hosts", "import_playbook", "ansible.builtin.import_playbook"))
_ANSIBLE_TASK_LIST_KEYS = frozenset(
    ("pre_tasks", "tasks", "post_tasks", "handlers", "block", "rescue", "always")
)
_ANSIBLE_TASK_KEYS = frozenset(
    "apt become block changed_when command copy debug delegate_to import_role import_tasks include_role "  # noqa: SIM905
    "include_tasks lineinfile loop notify register set_fact shell systemd when with_items yum".split()
)
_ANSIBLE_DIRECTORIES = frozenset(("tasks", "handlers"))


def extract_yaml_symbols(path: str, source: bytes) -> list[Symbol]:
    """Return the symbols of `source` in source order, or raise `SymbolParseError`."""
    if is_resource_template(path, source):
        return extract_template_resources(source)
    symbols = [symbol for document in parse_documents(source) for symbol in _extract_document(path, document)]
    return sorted(symbols, key=lambda symbol: symbol.start_line)


def _extract_document(path: str, document: YamlValue) -> Iterator[Symbol]:
    file_name = path.rpartition("/")[2]
    resources, jobs, services = (document.get_entry(key).entries for key in ("Resources", "jobs", "services"))
    if "apiVersion" in document.entries and document.get_entry("kind").text:
        yield from _extract_kubernetes_resources(document)
    elif any("::" in resource.get_entry("Type").text for resource in resources.values()):
        yield from (value.make_symbol(key, "resource") for key, value in resources.items())
    elif jobs and ("on" in document.entries or ".github/workflows/" in path):
        yield from (value.make_symbol(key, "job") for key, value in jobs.items())
    elif services and ("compose" in file_name or _has_child_key(services, _COMPOSE_SERVICE_KEYS)):
        yield from (value.make_symbol(key, "service") for key, value in services.items())
    elif "gitlab-ci" in path or _is_gitlab_pipeline(path, document):
        for key, value in document.entries.items():
            if key not in _GITLAB_GLOBAL_KEYS and value.entries:
                yield value.make_symbol(key, "job")
    elif _is_ansible(path, document.elements):
        yield from _extract_ansible_tasks(document.elements)


def _has_child_key(entries: dict[str, YamlValue], keys: frozenset[str]) -> bool:
    return any(not keys.isdisjoint(value.entries) for value in entries.values())


def _is_gitlab_pipeline(path: str, document: YamlValue) -> bool:
    if ".gitlab/" in path or "stages" in document.entries:
        return _has_child_key(document.entries, _GITLAB_JOB_KEYS)
    return any(
        "stage" in job.entries or job.get_entry("script").elements
        for job in document.entries.values()
        if not _GITLAB_JOB_KEYS.isdisjoint(job.entries)
    )


def _extract_kubernetes_resources(document: YamlValue) -> Iterator[Symbol]:
    is_list = document.get_entry("kind").text.endswith("List")
    for resource in (document.get_entry("items").elements if is_list else []) or [document]:
        kind, name = resource.get_entry("kind").text, resource.get_entry("metadata").get_entry("name").text
        yield resource.make_symbol(".".join(filter(None, (kind, name))), "resource")


def _is_ansible(path: str, elements: list[YamlValue]) -> bool:
    return not _ANSIBLE_DIRECTORIES.isdisjoint(path.split("/")) or any(
        key in _ANSIBLE_PLAY_KEYS or key in _ANSIBLE_TASK_KEYS or key.startswith(("ansible.", "community."))
        for element in elements
        for key in element.entries
    )


def _extract_ansible_tasks(tasks: list[YamlValue], depth: int = 0, nesting: int = 0) -> Iterator[Symbol]:
    """Yield the named tasks and blocks. `depth` counts enclosing symbols, and `nesting` task lists."""
    check_nesting(nesting)
    for task in tasks:
        name = task.get_entry("name").text
        is_symbol = bool(name.strip()) and _ANSIBLE_PLAY_KEYS.isdisjoint(task.entries)
        if is_symbol:
            yield task.make_symbol(name, "task", depth)
        for key, value in task.entries.items():
            if key in _ANSIBLE_TASK_LIST_KEYS:
                yield from _extract_ansible_tasks(value.elements, depth + is_symbol, nesting + 1)
