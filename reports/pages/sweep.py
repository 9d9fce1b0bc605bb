"""A sweep as a page of charts."""

from reports import sweep as sweeps
from reports.figures import FIGURES
from reports.gates import GATES
from reports.pages.charts import Chart, Line, line_chart
from reports.pages.render import render
from reports.sweep import WATCHED, Slice, Sweep, column_label, value_text

CHARTED = [column for column in WATCHED if column != "p95_delay_s"]


def sweep_page(sweep: Sweep) -> str:
    parts = [(part, _charts(sweep, part)) for part in sweeps.slices(sweep)]
    return render("sweep.html", None, sweep=sweep, sweeps=sweeps, slices=parts)


def _charts(sweep: Sweep, part: Slice) -> list[Chart]:
    labels, charts = [value_text(point["settings"][part.key]) for point in part.points], []
    for column in CHARTED:
        condition, figure = WATCHED[column]
        lines = [_line(part, agent, column) for agent in sweep.agents]
        limits = {point["gates"].get(GATES.get(figure, "max_delay_s")) for point in part.points}
        is_gated = condition == "deployed" and figure != "deliveries_per_hour" and len(limits) == 1
        label = column_label(column)
        title, limit = label[0].upper() + label[1:], limits.pop() if is_gated else None
        charts.append(line_chart(title, part.key, lines, FIGURES[figure].unit, labels, limit, figure != "success_rate"))
    return [chart for chart in charts if chart]


def _line(part: Slice, agent: str, column: str) -> Line:
    found = (point["agents"][agent]["figures"][column] if agent in point["agents"] else None for point in part.points)
    return Line(agent, [(at, each["value"], each["low"], each["high"]) for at, each in enumerate(found) if each])
