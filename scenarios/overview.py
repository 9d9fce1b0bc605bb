"""A scenario in a few lines, as it was understood."""

from collections.abc import Iterator

from scenarios.scenario import Scenario
from warehouse.demand import Saturated


def overview(scenario: Scenario) -> Iterator[str]:
    spec, floor, site = scenario.spec, scenario.floor, scenario.site
    yield f"{spec.name} is valid."
    yield f"Floor: {floor.width} by {floor.height} cells of {site.cell_m:g} m, {floor.cells:,} of them drivable"
    kinds = {"pick": floor.picks, "drop": floor.drops, "charger": floor.chargers, "home": floor.homes}
    yield "Stations: " + ", ".join(f"{len(cells):,} {kind}" for kind, cells in kinds.items())
    yield f"Zones: {site.schedule.always_closed.sum():,} cells always closed"
    yield f"Timed closures: {len(site.schedule.closures)}"
    yield f"Robots: {site.fleet.robots:,}, one cell in {site.fleet.tick_s:.3g} s"
    for name, demand in scenario.demands.items():
        orders = (
            "saturated"
            if isinstance(demand, Saturated)
            else f"{demand.expected_orders(site.shift_s):,.0f} orders a shift"
        )
        yield f'Demand "{name}": {orders}'
    yield f"Agents: {', '.join(scenario.recipes)}; learners train for {spec.training.steps:,} steps"
    shifts = ", ".join(f"{scenario.shifts_in(condition)} {condition}" for condition in spec.evaluation.conditions)
    yield f"Study: {spec.evaluation.seeds} seeds; for each seed and demand, {shifts} shifts of {site.shift_s:,g} s"
