"""The global generators and torch's thread count, which a run borrows and gives back."""

import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import torch


@contextmanager
def borrowed(device: torch.device, threads: int) -> Iterator[None]:
    accelerators = range(0 if device.type == "cpu" else torch.get_device_module(device).device_count())
    with torch.random.fork_rng(accelerators, device_type=device.type), ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state(legacy=False))
        restore.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(threads)
        yield


def seed_torch(seed: int, device: torch.device) -> None:
    if device.type == "cpu":
        torch.default_generator.manual_seed(seed)  # `torch.manual_seed` would seed every GPU too
    else:
        torch.manual_seed(seed)
