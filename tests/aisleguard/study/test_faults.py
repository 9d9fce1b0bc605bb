"""A study that is stopped by force goes on, and ends as an unbroken one does."""

import os
import resource
import signal

import psutil
import pytest

import aisleguard
from aisleguard.runs.faults import StoppedError, WorkerDiedError
from aisleguard.runs.work_store import Store
from aisleguard.study.runner.pools import Processes
from aisleguard.study.runner.worker import Worker
from aisleguard.study.running import Runner
from scenarios.load import load


def resume(kit, long_study, run):
    scenario, unbroken = long_study
    assert not (run / "results.json").exists()
    finished = sum(event["count"] for event in kit.events(run, "shifts finished"))
    aisleguard.evaluate(scenario, out=run, jobs=1)
    assert kit.events(run, "work planned")[1]["shifts_reused"] >= finished > 0
    assert kit.figures(run) == unbroken


@pytest.mark.parametrize("how", ["Ctrl-C", "kill -9"])
def test_a_study_goes_on_after(how, kit, long_study, hold, tmp_path):
    run = tmp_path / "run"
    with kit.started("evaluate", long_study[0], "--out", run, "--jobs", 2, hold=hold) as process:
        kit.wait_for(lambda: kit.events(run, "shifts finished"))
        workers = psutil.Process(process.pid).children()
        if how == "Ctrl-C":
            os.killpg(process.pid, signal.SIGINT)
            assert process.wait() == 130
            assert (
                process.stderr.read()
                == f"Interrupted. Finished work is kept. To go on, run the same command with --out {run}\n"
            )
        else:
            process.kill()
        assert len(workers) == 2 and kit.wait_for(lambda: kit.gone(workers))
    resume(kit, long_study, run)


def test_a_study_goes_on_after_a_full_disk(kit, long_study, hold, tmp_path):
    run = tmp_path / "run"
    with kit.started("evaluate", long_study[0], "--out", run, "--jobs", 1, hold=hold) as process:
        kit.wait_for(lambda: kit.events(run, "shifts finished"))
        room = (run / "events.jsonl").stat().st_size + 20  # no file can grow, and the next event is cut short
        psutil.Process(process.pid).rlimit(resource.RLIMIT_FSIZE, (room, room))
        hold.unlink()
        assert process.wait() == 3
        message = process.stderr.read()
    assert message.startswith("error: stopped, because the disk may be full") and "Traceback" not in message
    resume(kit, long_study, run)


def test_a_full_disk_never_leaves_half_a_report(kit, yard, tmp_path, monkeypatch):
    def publish_half(scenario, outcome, folder, command, retest):
        (folder / "results.json").write_text('{"format"')
        raise OSError(28, "No space left on device")

    def published():
        files = kit.snapshot(tmp_path / "run")
        return {path: files[path] for path in files if path.name not in ("work.sqlite", "events.jsonl")}

    aisleguard.evaluate(yard, out=tmp_path / "run", jobs=1)
    before = published()
    monkeypatch.setattr("aisleguard.study.evaluate.publish", publish_half)
    with pytest.raises(StoppedError, match="No space left"):
        aisleguard.evaluate(yard, out=tmp_path / "run", jobs=1, seeds=3, shifts=3)
    assert published() == before  # also the scenario, from which a replay deals its orders


def test_a_worker_that_starts_after_an_upgrade_stores_nothing(kit, yard, tmp_path, monkeypatch):
    monkeypatch.setattr("aisleguard.runs.keys.CODE_VERSION", "an earlier one")
    monkeypatch.setattr("aisleguard.study.running.open_pool", lambda jobs, cluster: Processes(1))
    with pytest.raises(StoppedError, match="upgraded or changed while it ran"):
        aisleguard.evaluate(yard, out=tmp_path / "run")
    assert not kit.events(tmp_path / "run", "trained")


def test_two_jobs_give_the_results_of_one_although_their_workers_die(kit, long_study, hold, tmp_path):
    run = tmp_path / "run"
    script = f"import aisleguard\nprint('once')\naisleguard.evaluate({str(long_study[0])!r}, out='run', jobs=2)"
    (tmp_path / "script.py").write_text(script)  # with no main guard
    with kit.started(module="script", cwd=tmp_path, hold=hold) as process:
        kit.wait_for(lambda: kit.events(run, "shifts finished"))
        for worker in psutil.Process(process.pid).children():
            worker.kill()
        hold.unlink()
        assert process.communicate() == ("once\n", "") and process.returncode == 0
    assert kit.events(run, "worker died") and kit.figures(run) == long_study[1]


def test_a_task_that_keeps_killing_workers_stops_the_study(yard):
    class Doomed(list):
        submit, deaths = list.append, 0

        def begin(self, scenario, most_tasks):
            pass

        def room(self):
            return 1 - len(self)

        def collect(self):
            self.deaths += 1
            return self.pop(), WorkerDiedError("it died")

    pool, store = Doomed(), Store()
    with pytest.raises(StoppedError, match="3 times on one task"):
        Runner(pool, store, lambda done, total: None).run(load(yard))
    store.close()
    assert pool.deaths == 3


def test_a_worker_hands_errors_back_and_is_not_disturbed_by_printing():
    worker = Worker("math")
    try:
        assert worker.submit(print, "noise").result() is None
        with pytest.raises(ZeroDivisionError):
            worker.submit(divmod, 1, 0).result()
        assert worker.submit(divmod, 7, 2).result() == (3, 1)
        with pytest.raises(WorkerDiedError):
            worker.submit(os._exit, 5).result()
    finally:
        worker.close()
