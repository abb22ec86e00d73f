"""Evaluation, benchmarks and the `fortress` command."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fortress_experiments.evaluation.evaluator import evaluate

__all__ = ["evaluate"]


def __getattr__(name: str) -> Any:
    if name == "evaluate":  # imported late, so that `fortress --help` loads no NumPy
        from fortress_experiments.evaluation.evaluator import evaluate

        return evaluate
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
