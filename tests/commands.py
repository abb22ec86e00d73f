"""Runs a program in a process of its own, forked from one that has already done the slow imports."""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(["tests.preloaded"])


class Forked:
    """Enough of `Popen`. The program is `fortress`, a module's name or a script's path."""

    def __init__(self, program, *arguments, cwd=None, input="", more_environment=None):
        self._folder = tempfile.TemporaryDirectory()
        self._streams = [Path(self._folder.name, name) for name in ("stdin", "stdout", "stderr")]
        for path, text in zip(self._streams, (input, "", ""), strict=True):
            path.write_text(text, "utf-8")
        self.args, environment = [program, *map(str, arguments)], os.environ | (more_environment or {})
        self._process = _SERVER.Process(
            target=_run, args=(self.args, cwd or Path.cwd(), environment, self._streams)
        )
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._process.join()
        self._folder.cleanup()

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)

    def finish(self, seconds=600):
        self._process.join(seconds)
        printed = (path.read_text("utf-8") for path in self._streams[1:])
        return subprocess.CompletedProcess(self.args, self.poll(), *printed)


def run_forked(program, *arguments, **options):
    with Forked(program, *arguments, **options) as process:
        return process.finish()


def _run(command, cwd, environment, streams):
    from fortress_experiments.cli import main

    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR), number)
    sys.stdin = open(0, encoding="utf-8")  # noqa: SIM115
    signal.signal(signal.SIGINT, signal.default_int_handler)  # shells start background jobs with it ignored
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    program, *_ = sys.argv = command
    if program == "fortress":
        main()
    elif isinstance(program, Path):
        runpy.run_path(str(program), run_name="__main__")
    else:
        runpy.run_module(program, run_name="__main__")
