"""What `run.json` says of how a network was trained."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError

from fortress_agents.network.checkpoints import RECORD_NAME
from fortress_agents.training.config import Count, NonNegative, Share, first_fault
from fortress_env.errors import FortressError

Record = dict[str, Any]


class _Fields(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class _Config(_Fields):
    validation_deals: Count


class _Validation(_Fields):
    steps: NonNegativeInt
    seconds: NonNegative
    won: Share


class _History(_Fields):
    trainer: str
    config: _Config
    finished: bool
    steps: NonNegativeInt
    seconds: NonNegative
    cpu_seconds: NonNegative
    curve: list[_Validation]
    started_from: Record | None = None


def check_history(record: Record, folder: Path) -> Record:
    try:
        _History.model_validate(record)
    except ValidationError as error:
        raise FortressError(f"{folder / RECORD_NAME} is damaged: {first_fault(error)}") from None
    return record


def lineage(record: Record, folder: Path) -> list[Record]:
    """The runs that the one in `folder` was started from, oldest first, and then itself."""
    runs = [check_history(record, folder)]
    while (earlier := runs[-1].get("started_from")) is not None:
        runs.append(check_history(earlier, folder))
    return runs[::-1]
