"""Runs the Terraform rules on source trees held in memory."""

import hashlib

from foreshock.findings.terraform.analysis import find_terraform_findings


class MemoryTree:
    """A `SourceTree` of `files`, which maps a path to its text, or to None if the blob is missing."""

    def __init__(self, files):
        self.blob_ids = {path: hashlib.sha1(repr(text).encode()).hexdigest() for path, text in files.items()}
        self.texts = {self.blob_ids[path]: text for path, text in files.items()}

    def list_files(self):
        return self.blob_ids

    def read_blobs(self, blob_ids):
        texts = [self.texts[blob_id] for blob_id in blob_ids]
        return [text.encode() if isinstance(text, str) else text for text in texts]


def find_findings(before, after, unchanged=None, renames=None, plans=()):
    """A string stands for `main.tf`. `renames` maps an old path to its new path."""
    before, after = (
        (unchanged or {}) | ({"main.tf": files} if isinstance(files, str) else files)
        for files in (before, after)
    )
    renames = renames or {}
    changed_paths = list(renames.items()) + [
        (path if path in before else None, path if path in after else None)
        for path in before | after
        if before.get(path, 0) != after.get(path, 0) and path not in {*renames, *renames.values()}
    ]
    findings = find_terraform_findings(changed_paths, MemoryTree(before), MemoryTree(after), plans)
    for finding in findings:
        text = after.get(finding.file, before.get(finding.file))
        assert text is None or 1 <= finding.line <= max(1, len(text.splitlines())), finding
    return findings


def list_rules(*args, **kwargs):
    """Return `rule` for each finding, with `:severity` unless it is a warning."""
    findings = find_findings(*args, **kwargs)
    return [f"{finding.rule}:{finding.severity}".removesuffix(":warning") for finding in findings]


def make_block(header, *lines):
    """`make_block("resource aws_vpc main", "a = 1")` is that block in canonical format."""
    kind, *labels = header.split()
    opening = " ".join([kind, *(f'"{label}"' for label in labels), "{"])
    return "\n".join([opening, *(f"  {line}" for line in lines), "}", ""])


def make_moved_block(source, target):
    return make_block("moved", f"from = {source}", f"to = {target}")


def make_removed_block(source, destroy):
    lifecycle = [] if destroy is None else [f"lifecycle {{ destroy = {str(destroy).lower()} }}"]
    return make_block("removed", f"from = {source}", *lifecycle)
