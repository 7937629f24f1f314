"""Parses Terraform, OpenTofu and Terragrunt files into blocks."""

from foreshock.languages.registry import TERRAFORM_JSON_SUFFIXES
from foreshock.languages.terraform.blocks import Outline


def parse_outline(text: bytes, path: str = "") -> Outline:
    """Parse `text`, the content of the file at `path`, whose suffix selects the JSON or the native syntax.

    Raise `TerraformParseError` if it is invalid or exceeds a limit.
    """
    # Imported here because it loads tree-sitter, which a repository without Terraform never needs.
    from foreshock.languages.terraform.file_parser import parse_file
    from foreshock.languages.terraform.json_syntax import parse_json_file

    if text.strip() and path.endswith(TERRAFORM_JSON_SUFFIXES):
        return parse_json_file(text, has_only_values=path.endswith(".tfvars.json"))
    return parse_file(text)
