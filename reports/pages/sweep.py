"""A sweep as a page of charts."""

from reports import sweep as sweeps
from reports.figures import FIGURES, as_title
from reports.pages.charts import Chart, Line, line_chart
from reports.pages.render import render
from reports.sweep import WATCHED, Slice, Sweep, column_label, value_text

CHARTED = [column for column in WATCHED if column != "p95_delay_s"]


def sweep_page(sweep: Sweep) -> str:
    parts = [(part, _charts(sweep, part)) for part in sweeps.slices(sweep)]
    return render("sweep.html", None, sweep=sweep, sweeps=sweeps, slices=parts)


def _charts(sweep: Sweep, part: Slice) -> list[Chart]:
    labels = [value_text(point["settings"][part.key]) for point in part.points]
    charts = []
    for column in CHARTED:
        condition, figure = WATCHED[column]
        lines = [_line(part, agent, column) for agent in sweep.agents]
        limits = {point["gates"].get(FIGURES[figure].gate) for point in part.points}
        limit = limits.pop() if condition == "deployed" and len(limits) == 1 else None
        title = as_title(column_label(column))
        charts.append(line_chart(title, part.key, lines, FIGURES[figure].unit, labels, limit, figure != "success_rate"))
    return [chart for chart in charts if chart]


def _line(part: Slice, agent: str, column: str) -> Line:
    found = (point["agents"][agent]["figures"][column] if agent in point["agents"] else None for point in part.points)
    return Line(agent, [(at, each["value"], each["low"], each["high"]) for at, each in enumerate(found) if each])
