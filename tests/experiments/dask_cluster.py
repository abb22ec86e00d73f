"""A real scheduler and real worker processes, started with Dask's own commands on 127.0.0.1."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack

from distributed import Client

from tests.commands import Forked

LOCAL_ONLY = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class DaskCluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def start(self, workers):
        contact = self.folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", "0", "--scheduler-file", contact)
        wait_until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        self.address = json.loads(contact.read_text())["address"]
        self.workers = [self.add_worker() for _ in range(workers)]
        with Client(self.address, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == workers)
        return self

    def add_worker(self, first_on_path=None):
        return self._dask(
            "worker", self.address, "--nthreads", "1", "--no-nanny", first_on_path=first_on_path
        )

    def _dask(self, *arguments, first_on_path=None):
        settings = {"DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        if first_on_path is None:
            forked = Forked("dask", *arguments, *LOCAL_ONLY, cwd=self.folder, more_environment=settings)
            return self.enter_context(forked)
        path = os.pathsep.join(map(str, filter(None, [first_on_path, os.environ.get("PYTHONPATH")])))
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *LOCAL_ONLY],
            cwd=self.folder,
            env=os.environ | settings | {"PYTHONPATH": path},
            stderr=subprocess.DEVNULL,
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process
