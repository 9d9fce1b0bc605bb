"""How near `learn` comes to Delivery-v0's exact optimum on several small floors, with nothing but its defaults."""

import argparse
import tempfile
from pathlib import Path

import aisleguard

SMALL = "H...C...\n.##.##..\nP.XX...D\n........"
AISLES = "H.......C.......\n" + ".##.##.##.##.##.\n" * 3 + "P..............D"
WATT_HOUR_A_TICK = "idle_w = 3600\nmoving_w = 3600\nloaded_w = 3600\ncharge_w = 18000\nhandling_s = 0"
FLOORS = {
    "aisles, stalls and drift, ample battery": (AISLES, "stall = 0.05\ndrift = 0.02"),
    "a battery of 100 rounded units": (SMALL, "battery_wh = 1.5\nstart_charge = 0.5"),
    "a detour to charge, with stalls": (SMALL, f"battery_wh = 30\nstart_charge = 0.3\nstall = 0.1\n{WATT_HOUR_A_TICK}"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    seeds = range(parser.parse_args().seeds)
    with tempfile.TemporaryDirectory() as folder:
        scenarios: dict[str, Path | None] = {"the default floor": None}
        for number, (name, (floor, fleet)) in enumerate(FLOORS.items()):
            scenarios[name] = path = Path(folder, f"{number}.toml")
            text = f'[floor]\nmap = """\n{floor}\n"""\n[fleet]\nrobots = 1\n{fleet}\n[[demand]]\nper_hour = 20\n'
            path.write_text(text, encoding="utf-8")
        for name, scenario in scenarios.items():
            solutions = [aisleguard.solve(scenario, supervised=False, seed=seed) for seed in seeds]
            first = solutions[0]
            print(f"{name}: {first.env.task.states:,} states, {first.episodes:,} episodes")
            for algorithm in first.learners:
                print(f"  {algorithm}:", *(f"{s.learners[algorithm].gap:z.1%}" for s in solutions), flush=True)


if __name__ == "__main__":
    main()
