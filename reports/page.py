"""The report as one HTML page."""

import jinja2

from reports.results import Results
from reports.summary import METRICS, shown
from reports.verdict import unsupervised_note


def render_page(results: Results) -> str:
    environment = jinja2.Environment(loader=jinja2.PackageLoader("reports"), autoescape=True)
    template = environment.get_template("report.html")
    return template.render(results=results, metrics=METRICS, shown=shown, unsupervised_note=unsupervised_note)
