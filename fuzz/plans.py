"""A plan gives findings or a `ForeshockError`: `python fuzz/plans.py -max_total_time=60`."""

import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["foreshock.findings"]):
    from foreshock.errors import ForeshockError
    from foreshock.findings import registry  # noqa: F401  Instruments the rules, which load lazily.
    from foreshock.findings.terraform import plan_locator  # noqa: F401
    from foreshock.findings.terraform.analysis import find_terraform_findings
    from foreshock.findings.terraform.plan_reader import parse_plan

FILES = {"main.tf": b'module "a" {\n  source = "./a"\n}\n', "a/main.tf": b'resource "b" "c" {}\n'}
RESOURCE = b'{"format_version":"1.2","resource_changes":[{"address":"%s","change":{"actions":["delete"]%s}}]}'
# The first byte selects a template, so that the rest reaches past the JSON decoder.
TEMPLATES = [
    b"%s",
    b'{"format_version":"1.2",%s}',
    RESOURCE % (b"%s", b""),
    RESOURCE % (b"module.a%s", b""),
    RESOURCE % (b"module.a.b.c[%s]", b""),
    RESOURCE % (b"module.a.b.c", b',"replace_paths":[[%s]]'),
]


class FixedTree:
    def list_files(self):
        return {path: path for path in FILES}

    def read_blobs(self, blob_ids):
        return [FILES[blob_id] for blob_id in blob_ids]


def check_input(data):
    content = TEMPLATES[sum(data[:1]) % len(TEMPLATES)] % data[1:]
    with suppress(ForeshockError):
        plan = parse_plan(content, Path("plan.json"))
        for finding in find_terraform_findings([], FixedTree(), FixedTree(), [plan]):
            assert finding.file in (*FILES, "plan.json")


if __name__ == "__main__":
    atheris.Setup(sys.argv, check_input)
    atheris.Fuzz()
