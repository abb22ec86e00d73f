"""TorchRL's own conversion of `MultiBinary` fails on two dimensions, which `planes` has."""

import sys
from typing import Any

from gymnasium import spaces


def teach_torchrl_planes() -> None:
    """Only in a program that has imported TorchRL. Flat spaces are converted as before."""
    if "torchrl.envs" not in sys.modules:
        return
    import torch
    from torchrl.data import Binary
    from torchrl.envs import register_gym_spec_conversion

    @register_gym_spec_conversion(spaces.MultiBinary)
    def convert(space: spaces.MultiBinary, device: Any = None, **_: Any) -> Any:
        return Binary(shape=torch.Size(space.shape), device=device)
