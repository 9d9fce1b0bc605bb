"""What if the fleet, the demand or a learning setting were different?"""

import shlex
from typing import Annotated

import typer

from aisleguard.cli.app import ScenarioArgument, app, console, progress_bar, say
from aisleguard.cli.running import ClusterOption, JobsOption, OutOption, resumable

VARY_HELP = (
    "Any scenario key, such as fleet.robots=4,8,12 or agents.alpha=0.01,0.1."
    " demand.factor=1,1.5,2 multiplies every demand. Repeat it to try every combination."
)


@app.command()
def sweep(
    scenario: ScenarioArgument,
    vary: Annotated[list[str], typer.Option(metavar="KEY=A,B,C", help=VARY_HELP)],
    out: OutOption = None,
    seeds: Annotated[int | None, typer.Option(min=1, metavar="N", help="As for evaluate.")] = None,
    shifts: Annotated[int | None, typer.Option(min=1, metavar="N", help="As for evaluate.")] = None,
    jobs: JobsOption = None,
    cluster: ClusterOption = None,
) -> None:
    """Run a study for each value of some settings, and chart them."""
    from aisleguard.runs.run_folder import fresh_folder
    from aisleguard.study.sweep import PAGE, plan_sweep, run_sweep
    from reports.terminal import render_sweep
    from scenarios.load import study_size

    plan = plan_sweep(scenario, vary, study_size(seeds, shifts))
    folder = out or fresh_folder("sweep")
    how = f"run the same command with --out {shlex.quote(str(folder))}"
    with resumable(how), progress_bar(f"Running {len(plan.combinations)} studies") as progress:
        done = run_sweep(plan, folder, jobs, cluster, progress)
    console.print(*render_sweep(done), sep="\n")
    say(f"\nCharts: {folder / PAGE}")
