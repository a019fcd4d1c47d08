"""Real worker processes, a real Dask cluster on loopback, and real kills."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import distributed
import psutil
import pytest
import yaml
from qblue import agents
from qblue.agents import Run, RunSettings
from qblue.common.errors import InputError
from qblue.experiments import StudySettings, compare
from qblue.experiments.study import cluster, worker

pytestmark = pytest.mark.usefixtures("no_figures")


def wait_for(find):
    for _ in range(12_000):
        if found := find():
            return found
        time.sleep(0.01)
    pytest.fail("it never happened")


def loopback_scheduler():
    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}  # its health routes listen regardless
    return distributed.LocalCluster(
        host="127.0.0.1", n_workers=0, dashboard_address=None, scheduler_kwargs=no_dashboard
    )


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_workers_have_one_thread_and_a_killed_study_leaves_none_and_resumes(tiny):
    settings = tiny | {"agents": "random", "seeds": 2, "episodes": 100_000, "checkpoint_every": 1, "do_nothing": 0}
    Path("study.yaml").write_text(yaml.safe_dump(settings))
    command = "from qblue.scripts.main import main; main()"
    arguments = ["compare", "--config", "study.yaml", "--workers", "2", "--out", "study"]
    with subprocess.Popen([sys.executable, "-c", command, *arguments]) as parent:
        try:
            wait_for(lambda: len(list(Path("study").glob("runs/*/*/checkpoint.safetensors"))) == 2)
            workers = [child for child in psutil.Process(parent.pid).children() if worker.__name__ in child.cmdline()]
            assert [child.environ()["OMP_NUM_THREADS"] for child in workers] == ["1", "1"]

            workers[0].kill()  # its run fails alone, and the other goes on
            wait_for(lambda: "may have been killed" in Path("study/study.json").read_text())
            assert not is_gone(workers[1])
        finally:
            parent.kill()
    wait_for(lambda: all(map(is_gone, workers)))

    saved = [Run(f"study/runs/random/seed-{seed}").rewards.tolist() for seed in (0, 1)]
    episodes = max(map(len, saved)) + 3
    report = compare(StudySettings.read(episodes=episodes, workers=1), "study", resume=True)
    assert [(len(run.returns), run.error) for run in report.runs["random"]] == [(episodes, None)] * 2
    assert [run.returns[: len(kept)].tolist() for run, kept in zip(report.runs["random"], saved, strict=True)] == saved


def test_a_cluster_needs_no_shared_disk_and_survives_a_killed_worker(tiny, tmp_path_factory):
    settings = tiny | {"agents": "mlp", "seeds": 3, "episodes": 3, "do_nothing": 0}
    own = RunSettings.parse(tiny | {"agent": "mlp"})
    early = agents.train(own, "study/runs/mlp/seed-0")
    early_seconds = early.seconds.tolist()
    elsewhere = tmp_path_factory.mktemp("elsewhere")  # where the study's relative paths mean nothing
    with loopback_scheduler() as scheduler, ThreadPoolExecutor() as background:
        address = scheduler.scheduler_address
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--host",
            "127.0.0.1",
            "--nthreads",
            "1",
        ]
        command += [
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--no-nanny",
            "--local-directory",
            str(elsewhere),
        ]
        workers = [subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            plan = StudySettings.parse(settings | {"cluster": address})
            study = background.submit(compare, plan, "study", resume=True)
            (orphan,) = wait_for(psutil.Process(workers[0].pid).children)  # it has begun a run
            sockets = [*psutil.Process().net_connections(), *psutil.Process(workers[0].pid).net_connections()]
            assert {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
            workers[0].kill()
            report = study.result(timeout=300)
            wait_for(lambda: is_gone(orphan))
        finally:
            for process in workers:
                process.kill()
                process.wait()

    assert report.failures == {}
    assert Run(early.path).seconds[:2].tolist() == early_seconds  # resumed there, from the checkpoint here
    here = agents.train(own.with_changes(seed=2, episodes=3), "here")
    there = Run("study/runs/mlp/seed-2")
    assert there.settings == here.settings
    assert (there.path / "checkpoint.safetensors").exists()
    assert there.rewards.tolist() == here.rewards.tolist()


def test_a_cluster_that_is_not_there_is_named(tiny, monkeypatch):
    with loopback_scheduler() as stopped:
        address = stopped.scheduler_address
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
        compare(StudySettings.parse(tiny | {"cluster": address}), "study")
