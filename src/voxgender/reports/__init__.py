"""Self-contained pages."""

from pathlib import Path
from typing import Any

from voxgender import __version__
from voxgender.results import COLOURS, DISCLAIMER

TEMPLATES = Path(__file__).parent / "templates"


def render_page(name: str, **values: Any) -> str:
    """Fill a template. Every value is escaped, so users' text stays text."""
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    shared = {"colours": COLOURS, "disclaimer": DISCLAIMER, "version": __version__}
    return templates.get_template(name).render(shared | values)
