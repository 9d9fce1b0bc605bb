"""What durability costs, and how quickly the API answers while studies run.

Run: python benchmarks/service.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx

from aisleguard.runs.work_store import Store, pack, unpack
from aisleguard.simulation.evaluator import Evaluator, shifts_of
from aisleguard.simulation.shift import Simulator
from aisleguard.simulation.training import train
from aisleguard.simulation.warm_up import compile_kernels
from scenarios.builtins import DEFAULT
from scenarios.load import load

STUDIES = 50
SHIFTS_IN_A_WRITE = 20
SMALL = """
floor = {map = "H.H..C\\nP....D\\n......"}
fleet = {robots = 2}
demand = [{per_hour = 60}]
agents = [{algorithm = "q-learning"}]
training = {steps = 20_000}
evaluation = {seeds = 1, shifts = 2}
"""


def storing(folder: Path) -> None:
    compile_kernels()
    scenario = load(DEFAULT)
    simulator = Simulator(scenario.site)
    evaluator = Evaluator(scenario, simulator, train(scenario, simulator, "q-learning", 0))
    shifts = [which for seed in range(3) for which in shifts_of(scenario, "q-learning", seed)]
    began = time.process_time()
    results = [evaluator.measure(which, evaluator.simulate(which)) for which in shifts]
    simulated = time.process_time()
    with closing(Store(folder / "work.sqlite")) as store:
        for first in range(0, len(results), SHIFTS_IN_A_WRITE):
            batch = enumerate(results[first : first + SHIFTS_IN_A_WRITE], first)
            store.update({f"{number:064}": pack(vars(result)) for number, result in batch})
        for number in range(len(results)):
            unpack(store[f"{number:064}"])
    stored, each = time.process_time(), 1000 / len(results)
    print(f"A shift of {DEFAULT}: {(simulated - began) * each:.1f} ms of CPU to simulate,", end=" ")
    print(f"{(stored - simulated) * each:.2f} ms to store and read back,", end=" ")
    print(f"{(folder / 'work.sqlite').stat().st_size / 1000 / len(results):.1f} kB on disk")


def serving(folder: Path) -> None:
    command = [sys.executable, "-m", "aisleguard", "serve", "--port", "0", "--data", str(folder), "--jobs", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            with httpx.Client(base_url=server.stdout.readline().split()[1], timeout=300, trust_env=False) as client:
                _submit_and_poll(client)
        finally:
            server.terminate()


def _submit_and_poll(client: httpx.Client) -> None:
    client.get("/healthz").raise_for_status()
    began, waits_ms, statuses = time.monotonic(), [], []
    with ThreadPoolExecutor(STUDIES) as senders:
        sent = [senders.submit(client.post, "/api/studies", files={"scenario": SMALL.encode()}) for _ in range(STUDIES)]
        while len(statuses) < STUDIES or {"queued", "running"} & set(statuses):
            for answer in filter(lambda answer: answer.done(), sent):
                answer.result().raise_for_status()
            response = client.get("/api/studies")
            waits_ms.append(response.elapsed.total_seconds() * 1000)
            statuses = [study["status"] for study in response.json()]
            time.sleep(0.1)
    print(f"{statuses.count('done')} of {STUDIES} studies sent at once were done in {time.monotonic() - began:.0f} s")
    print(f"GET /api/studies meanwhile: median {statistics.median(waits_ms):.0f} ms, worst {max(waits_ms):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        storing(Path(scratch))
        serving(Path(scratch) / "data")
