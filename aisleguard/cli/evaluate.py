"""The main job."""

import shlex
from typing import Annotated

import typer

from aisleguard.cli.app import ScenarioArgument, app, console, progress_bar, say
from aisleguard.cli.running import DATA, NOT_GO, ClusterOption, DataOption, JobsOption, OutOption, resumable
from scenarios.builtins import DEFAULT


@app.command()
def evaluate(
    scenario: ScenarioArgument = DEFAULT,
    out: OutOption = None,
    seeds: Annotated[int | None, typer.Option(min=1, metavar="N", help="Independent trainings per agent.")] = None,
    shifts: Annotated[int | None, typer.Option(min=1, metavar="N", help="Per seed, demand and condition.")] = None,
    jobs: JobsOption = None,
    cluster: ClusterOption = None,
    trace: Annotated[bool, typer.Option("--trace", help="Log every move of every shift.")] = False,
    require_go: Annotated[bool, typer.Option("--require-go", help="Exit with 1 unless a learner gets go.")] = False,
    policy: Annotated[
        str | None, typer.Option(metavar="FILE|HASH", help="Re-test this stored policy, and train nothing.")
    ] = None,
    data: DataOption = DATA,
) -> None:
    """Train the agents, evaluate them, and write a report."""
    from scenarios.load import load, study_size

    loaded = load(scenario, study_size(seeds, shifts))

    from aisleguard.pilot.registry import Registry
    from aisleguard.runs.run_folder import fresh_folder
    from aisleguard.study.evaluate import evaluate_scenario
    from policies.fleet.catalogue import BASELINES
    from reports.terminal import render

    policy_file = None if policy is None else Registry(data).find_policy(policy)
    folder = out or fresh_folder(str(loaded.spec.name))
    how = f"run the same command with --out {shlex.quote(str(folder))}"
    with resumable(how), progress_bar("Training and evaluating") as progress:
        results = evaluate_scenario(
            loaded, folder, jobs=jobs, trace=trace, progress=progress, cluster=cluster, policy_file=policy_file
        )
    console.print(*render(results), sep="\n")
    say(f"\nReport: {folder / 'report.html'}")
    learners = {agent["name"] for agent in results.scenario["agents"] if agent["algorithm"] not in BASELINES}
    if require_go and not any(v["verdict"] == "go" and v["agent"] in learners for v in results.verdicts):
        raise typer.Exit(NOT_GO)
