"""What forked programs find ready: the slow imports, and the commonest kernels."""

# ruff: noqa: F401
import gc

import distributed.cli.dask_scheduler
import distributed.cli.dask_worker
import sb3_contrib
import torch._dynamo

import fortress_experiments.cli
import fortress_experiments.reports.plots
from fortress_experiments import evaluate

evaluate(["heuristic", "solver"], "2")
gc.freeze()
