"""The Jinja settings that cards and pages share."""

import jinja2


def environment(package: str, *, html: bool) -> jinja2.Environment:
    """For the package's `templates` folder. A name that is not defined is an error."""
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=html,
        keep_trailing_newline=not html,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
