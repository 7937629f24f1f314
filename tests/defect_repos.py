"""Builds small Terraform repositories with enough fixes to evaluate a model."""

import random

from repo_builder import GitRepoBuilder

AUTHORS = ("Ada Quillfeather <ada@example.com>", "Bo Thistlewood <bo@example.com>")


def make_resource(name, line_count, limit):
    body = "".join(f'  size_{index} = "value {index} of {name}"\n' for index in range(line_count))
    return f'resource "aws_thing" "{name}" {{\n{body}  limit = {limit}\n}}\n'


def build_defect_repo(path, resource_count=40, seed=0):
    """Build a repository at `path` where long blocks (network/) are often fixed and short ones rarely."""
    repo_builder, generator = GitRepoBuilder(path), random.Random(seed)
    for index in range(resource_count):
        name, line_count = f"part{seed}x{index}", generator.choice([2, 4, 8, 35, 40])
        file_path = f"{'network' if line_count > 30 else 'storage'}/{name}.tf"
        files = {file_path: make_resource(name, line_count, 0)}
        repo_builder.commit(f"Add {name}", files, days=9, author=AUTHORS[index % 2])
        if generator.random() < (0.8 if line_count > 30 else 0.15):
            files = {file_path: make_resource(name, line_count, 9)}
            repo_builder.commit(f"Fix crash in {name}", files, days=3, author=AUTHORS[0])
    return repo_builder
