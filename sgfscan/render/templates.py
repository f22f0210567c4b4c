"""How the templates of the HTML files are filled in."""

from functools import cache

import jinja2

from sgfscan.common.text import counted, visible
from sgfscan.version import __version__


@cache
def environment() -> jinja2.Environment:
    """Loads the files beside this one. Every value is escaped, and its controls are spelled out."""
    made = jinja2.Environment(
        loader=jinja2.PackageLoader("sgfscan.render", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    made.filters["counted"] = counted
    made.globals["version"] = __version__
    made.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return made
