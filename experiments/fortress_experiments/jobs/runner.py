"""Runs a task over a list of deals."""

from contextlib import closing, nullcontext
from pathlib import Path

from fortress_env.checks import check_count
from fortress_env.deal_list import DealList
from fortress_env.errors import FortressError
from fortress_experiments.jobs.chunking import in_order
from fortress_experiments.jobs.executors import Executor
from fortress_experiments.jobs.progress import progress_bar
from fortress_experiments.jobs.results_file import ResultsFile
from fortress_experiments.jobs.resuming import Resumption
from fortress_experiments.jobs.task import Tally, Task


def run_job[Totals: Tally](
    task: Task[Totals],
    deals: DealList,
    executor: Executor,
    *,
    out: Path | None = None,
    resume: bool = False,
    batch_size: int | None = None,
    progress: str | None = None,
) -> Totals:
    """Do the task for every deal, write its lines to `out` as they come, and return the totals."""
    total = task.tally([])
    with closing(executor):
        if resume and out is None:
            raise FortressError("--resume needs the --out file to go on with")
        if batch_size is not None:
            check_count("batch_size", batch_size, 2**20)
        with ResultsFile(out, resume) if out else nullcontext() as file:
            if file and resume:
                total = Resumption(file, task, deals, executor, batch_size).take_over()
            done = total.verdicts.total()
            with progress_bar(progress, len(deals), done) as advance:
                chunks = in_order(task, deals, executor, task.largest_chunk, done, batch_size)
                for chunk, (tally, text) in chunks:
                    if file:
                        file.append(text)
                    total.add(tally)
                    advance(len(chunk))
    return total
