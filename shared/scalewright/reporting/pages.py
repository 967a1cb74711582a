"""From a package's templates to its report."""

from collections.abc import Callable

import jinja2

from scalewright import __version__
from scalewright.reporting.wording import decimal, listed, percent


def template_of(package: str, **filters: Callable[..., str]) -> jinja2.Template:
    """The package's `templates/report.html`, which extends `page.html`."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(it) for it in (package, __package__)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    common = {"count_of": "{:,}".format, "decimal": decimal, "percent": percent, "listed": listed}
    environment.filters |= common | filters
    return environment.get_template("report.html", globals={"version": __version__})
