"""Extracts the source of a Jupyter notebook's code cells, at the line numbers of the notebook's JSON."""

import re

import msgspec

NOTEBOOK_SUFFIX = ".ipynb"

_TOKEN = re.compile(rb'("(?:[^"\\]++|\\.)*+")(\s*:)?|[\[\]{}]')
_SOURCE_KEYS = (b'"source"', b'"input"')


def extract_source_lines(lines: list[bytes]) -> list[bytes]:
    """Return the cell source in each of the notebook's `lines`, without comment lines. Others are empty."""
    source_lines = [b""] * len(lines)
    keys: list[bytes] = []
    key, is_code_cell = b"", True
    cell_source: list[tuple[int, bytes]] = []
    for index, line in enumerate(lines):
        for token in _TOKEN.finditer(line):
            # The keys of the enclosing values are those of the array of cells and of one cell.
            is_in_cell = keys[-2:] == [b'"cells"', b""]
            if token[2]:
                key = token[1]
                continue
            if token[0] in (b"[", b"{"):
                keys.append(key)
            elif not token[1]:
                if is_in_cell:
                    for source_index, source in cell_source if is_code_cell else ():
                        source_lines[source_index] += b"\r" * bool(source_lines[source_index]) + source
                    cell_source, is_code_cell = [], True
                del keys[-1:]
            elif is_in_cell and key == b'"cell_type"':
                is_code_cell = token[1] == b'"code"'
            elif (key if is_in_cell else keys[-3:-1] == [b'"cells"', b""] and keys[-1]) in _SOURCE_KEYS:
                cell_source += [(index, source) for source in _decode_source(token[1])]
            key = b""
    return source_lines


def _decode_source(json_string: bytes) -> list[bytes]:
    try:
        source = msgspec.json.decode(json_string, type=str).encode()
    except msgspec.DecodeError, UnicodeDecodeError:
        source = json_string
    return [line for line in source.splitlines() if line.strip() and not line.lstrip().startswith(b"#")]
