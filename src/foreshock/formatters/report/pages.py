"""Renders Jinja templates as pages whose Content Security Policy allows only their inline assets."""

import re
from base64 import b64encode
from hashlib import sha256
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from foreshock.formatters.phrases import format_count, format_risk, truncate_text
from foreshock.formatters.terminal import escape_text
from foreshock.io.dates import format_date

VERDICT_LABELS = {
    "beats-size": "Yes",
    "level-with-size": "Not clearly",
    "behind-size": "No",
    "too-few-defects": "Too early to tell",
}


def render_template(name: str, **context: object) -> str:
    """Render the template `name` with the variables `context` as a self-contained HTML page."""
    loader = PackageLoader("foreshock.formatters.report")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_escape_value,
    )
    environment.filters |= {
        "truncate_text": truncate_text,
        "format_count": format_count,
        "format_risk": format_risk,
        "format_date": format_date,
        "format_value": format,
        "insert_line_breaks": _insert_line_breaks,
    }
    style, script = (Markup(loader.get_source(environment, file)[0]) for file in ("page.css", "page.js"))
    # Plots position their elements with style attributes. With no source allowed, they cannot fetch anything.
    policy = (
        f"default-src 'none'; script-src {_compute_csp_hash(script)}; style-src {_compute_csp_hash(style)}; "
        "style-src-attr 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
    )
    shared = {"style": style, "script": script, "policy": Markup(policy), "version": version("foreshock")}
    return environment.get_template(name).render(shared, VERDICT_LABELS=VERDICT_LABELS, **context)


def _escape_value(value: object) -> object:
    """Escape bidirectional overrides and surrogates in a string `value`, which HTML escaping keeps."""
    return escape_text(value) if type(value) is str else value


def _insert_line_breaks(name: str) -> Markup:
    """Insert `<wbr>` after the separators of the path or block address `name`."""
    return Markup("<wbr>").join(re.split(r"(?<=[/._])(?=\w{4})", truncate_text(name)))


def _compute_csp_hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
