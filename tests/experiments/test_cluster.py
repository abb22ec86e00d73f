import logging
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import pytest
from distributed.comm import CommClosedError

import fortress_env
from fortress_env import FortressError
from fortress_experiments import evaluate
from fortress_experiments.exporting import export
from fortress_experiments.jobs import cluster as cluster_module
from tests.experiments.dask_cluster import DaskCluster, wait_until
from tests.helpers import FORTRESS, ROOT, allow_ctrl_c, files_under, fortress, read_jsonl

# Holds each worker inside a piece of work, from its second piece until the test opens the gate.
GATED_AGENT = """
import os, pathlib, time
from fortress_agents.builtin.random_agent import RandomAgent

class Gated(RandomAgent):
    def reset(self, game, seeds):
        folder = pathlib.Path({folder!r})
        self.pieces = getattr(self, "pieces", 0) + 1
        while self.pieces > 1 and not (folder / "gate").exists():
            (folder / f"held-{{os.getpid()}}").touch()
            time.sleep(0.02)
        super().reset(game, seeds)
"""
GATED_JOB = ["evaluate", "--agent", "gated:Gated", "--agent", "solver", "--deals", "1-300", "--out"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running.start(workers=2)


@pytest.fixture
def own_cluster(tmp_path_factory):
    """Not yet started, for a test that breaks it."""
    with DaskCluster(tmp_path_factory.mktemp("cluster")) as unstarted:
        yield unstarted


@contextmanager
def job_held_midway(cluster, folder):
    (folder / "gated.py").write_text(GATED_AGENT.format(folder=str(folder)))
    command = [*FORTRESS, *GATED_JOB, "out", "--scheduler", cluster.address]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, preexec_fn=allow_ctrl_c, **pipes) as job:
        try:
            marks = [folder / f"held-{worker.pid}" for worker in cluster.workers]
            wait_until(lambda: job.poll() is not None or all(mark.exists() for mark in marks))
            assert job.poll() is None, job.stderr.read()
            yield job
        finally:
            (folder / "gate").touch()
            job.kill()


def assert_equals_a_local_run(printed, folder):
    assert printed == fortress(*GATED_JOB, "local", cwd=folder).stdout
    assert (folder / "out").read_bytes() == (folder / "local").read_bytes()
    assert [line["deal"] for line in read_jsonl(folder / "out")[::2]] == list(range(1, 301))


@pytest.mark.parametrize(
    "command",
    [
        "solve --deals 1-400,pysol:123456 --most-cards",
        "solve --deals 2 --game freecell",
        "solve one two",
        "evaluate --seeds 0-199",
        "evaluate --deals 1-40 --game bakers-game:ranks=5,columns=3,cells=2,empty=kings",
    ],
)
def test_the_cluster_gives_the_bytes_of_a_local_run(command, cluster, tmp_path):
    for number, name in enumerate(["one", "two"], 1):
        (tmp_path / name).write_text(str(fortress_env.deal(number)))
    local = fortress(*command.split(), "--out", "local", cwd=tmp_path)
    remote = fortress(*command.split(), "--out", "remote", "--scheduler", cluster.address, cwd=tmp_path)
    assert (remote.returncode, remote.stdout) == (0, local.stdout), remote.stderr
    assert (tmp_path / "remote").read_bytes() == (tmp_path / "local").read_bytes() != b""


def test_an_export_has_the_same_bytes_wherever_it_runs(cluster, tmp_path, monkeypatch):
    for name, options in {
        "inline": {},
        "threads": {"jobs": 2},
        "dask": {"scheduler": cluster.address},
    }.items():
        monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / name))
        assert export("games-v0", seeds="0-59", observation="compact", **options).episodes > 20
        assert files_under(tmp_path / name) == files_under(tmp_path / "inline")


def test_workers_play_a_users_agent_as_it_is_now(cluster, tmp_path):
    printed = set()
    for action in ("masks.argmax(1)", "[-1] * len(masks)"):
        (tmp_path / "helper.py").write_text(f"def choose(masks): return {action}")
        (tmp_path / "mine.py").write_text(
            "import helper\nclass Mine:\n def act(self, seen, masks, episodes): return helper.choose(masks)"
        )
        command = ["evaluate", "--agent", "mine:Mine", "--deals", "1-20"]
        printed.add(remote := fortress(*command, "--scheduler", cluster.address, cwd=tmp_path).stdout)
        assert remote == fortress(*command, cwd=tmp_path).stdout
    assert len(printed) == 2


def test_a_send_that_is_cut_short_logs_no_traceback():
    def is_shown(message):
        return bool(logging.getLogger("distributed.batched").filter(logging.makeLogRecord({"msg": message})))

    assert (is_shown("Batched Comm Closed %r"), is_shown("Error in batched write")) == (False, True)


def test_agent_objects_from_python_and_their_failures(cluster):
    class Fixed:
        def __init__(self, action):
            self.action = action

        def act(self, observations, masks, episodes):
            return [self.action] * len(masks)

    assert evaluate(Fixed(0), "1-20", scheduler=cluster.address) == evaluate(Fixed(0), "1-20")
    with pytest.raises(FortressError, match="agent Fixed failed: act returned 999"):
        evaluate(Fixed(999), "1-20", scheduler=cluster.address)
    with pytest.raises(FortressError, match=r"cannot send .*lock"):
        evaluate(Fixed(threading.Lock()), "1-20", scheduler=cluster.address)


@pytest.mark.parametrize("method", ["act", "__setstate__"])
def test_an_agent_that_exits_is_an_error_and_the_workers_live(method, cluster):
    methods = {"act": lambda self, seen, masks, episodes: masks.argmax(1), method: lambda *_: sys.exit(0)}
    agent = type("Leaver", (), methods)()
    agent.state = 1
    with pytest.raises(FortressError, match=r"(?i)agent .*exit"):
        evaluate(agent, "1-20", scheduler=cluster.address)
    assert [worker.poll() for worker in cluster.workers] == [None, None]


def test_a_killed_worker_loses_no_deal_and_doubles_none(own_cluster, tmp_path):
    with job_held_midway(own_cluster.start(workers=2), tmp_path) as job:
        own_cluster.workers[0].kill()
        (tmp_path / "gate").touch()
        printed = job.communicate(timeout=300)[0]
    assert_equals_a_local_run(printed, tmp_path)


def test_ctrl_c_does_not_wait_for_the_workers_and_resume_finishes(cluster, tmp_path):
    with job_held_midway(cluster, tmp_path) as job:
        job.send_signal(signal.SIGINT)
        errors = job.communicate(timeout=300)[1]
    assert (job.returncode, errors.splitlines()[-1]) == (130, "fortress: interrupted")
    assert "Traceback" not in errors
    resumed = fortress(*GATED_JOB, "out", "--resume", "--scheduler", cluster.address, cwd=tmp_path)
    assert_equals_a_local_run(resumed.stdout, tmp_path)


def test_a_lost_scheduler_is_an_error_and_the_job_can_be_finished_locally(own_cluster, tmp_path):
    with job_held_midway(own_cluster.start(workers=1), tmp_path) as job:
        own_cluster.scheduler.kill()
        errors = job.communicate(timeout=300)[1]
    assert job.returncode == 1
    assert errors.splitlines()[-1] == f"fortress: lost the Dask scheduler at {own_cluster.address}"
    assert "Traceback" not in errors, errors
    assert_equals_a_local_run(fortress(*GATED_JOB, "out", "--resume", cwd=tmp_path).stdout, tmp_path)


def test_a_failed_call_is_blamed_on_a_worker_only_if_the_scheduler_answers(cluster, monkeypatch):
    def closed(*_, **__):
        raise CommClosedError

    with closing(cluster_module.Cluster(cluster.address)) as executor, monkeypatch.context() as patch:
        first, second = (executor.submit(int, "many") for _ in range(2))
        with pytest.raises(FortressError, match="a worker failed: ValueError"):
            first()
        patch.setattr(executor._client, "sync", closed)
        with pytest.raises(FortressError, match="lost the Dask scheduler"):
            second()


def test_no_workers_then_a_late_worker_with_other_code(own_cluster, tmp_path, monkeypatch, capsys):
    address = own_cluster.start(workers=0).address
    with monkeypatch.context() as impatient:
        impatient.setattr(cluster_module, "PATIENCE_SECONDS", 2)
        with pytest.raises(FortressError, match="no running worker"):
            evaluate("random", "1-20", scheduler=address)
    assert "waiting up to 2 s for a worker" in capsys.readouterr().err

    edited = shutil.copytree(ROOT / "agents" / "fortress_agents", tmp_path / "fortress_agents")
    with (edited / "builtin" / "random_agent.py").open("a") as file:
        file.write("STREAM_STRIDE = 1\n")
    own_cluster.add_worker(first_on_path=tmp_path)
    with pytest.raises(FortressError, match="install the same code everywhere"):
        evaluate("random", "1-20", scheduler=address, out=tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == b""


def test_a_worker_without_fortress(own_cluster, tmp_path):
    (tmp_path / "fortress_experiments.py").touch()  # hides the real package
    own_cluster.start(workers=0).add_worker(first_on_path=tmp_path)
    with pytest.raises(FortressError, match=r"a worker lacks .*fortress_experiments"):
        evaluate("random", "1-20", scheduler=own_cluster.address)


@pytest.mark.parametrize("listens", [False, True])
def test_an_unreachable_scheduler(listens, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listens:
            held.listen()
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(FortressError, match=f"no Dask scheduler answered at {address}"):
            evaluate("random", "1-20", scheduler=address, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scheduler": ""}, "a scheduler is an address"),
        ({"scheduler": "pigeon://loft"}, "cannot use the scheduler"),
        ({"scheduler": "pigeon://loft", "jobs": 2}, "not both"),
    ],
)
def test_bad_cluster_options(options, cause):
    with pytest.raises(FortressError, match=cause):
        evaluate("random", "1-20", **options)
