"""Scalars for TensorBoard.

They are appended on the caller's thread. `SummaryWriter` queues them for a thread of its own, and waits for
that one for ever if an interrupt lands in the queue.
"""

import os
import time
from pathlib import Path

from tensorboard.compat.proto import event_pb2, summary_pb2
from tensorboard.summary.writer.record_writer import RecordWriter

from fortress_env.files import check_writable

FOLDER_NAME = "tensorboard"


class EventLog:
    def __init__(self, run_folder: Path) -> None:
        self._path = run_folder / FOLDER_NAME / f"events.out.tfevents.{int(time.time())}.{os.getpid()}"
        check_writable(self._path)

    def add(self, step: int, scalars: dict[str, float]) -> None:
        values = [{"tag": tag, "simple_value": value} for tag, value in scalars.items()]
        events = [
            event_pb2.Event(wall_time=time.time(), step=step, summary=summary_pb2.Summary(value=values))
        ]
        if not self._path.exists():
            events.insert(0, event_pb2.Event(wall_time=time.time(), file_version="brain.Event:2"))
        self._path.parent.mkdir(exist_ok=True)
        with self._path.open("ab") as file:
            for event in events:
                RecordWriter(file).write(event.SerializeToString())
