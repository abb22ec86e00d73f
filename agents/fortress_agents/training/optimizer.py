"""Muon for the hidden matrices and AdamW for the rest, behind one optimizer's interface."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from fortress_agents.network.checkpoints import Tensors
from fortress_agents.training.divergence import check_finite
from fortress_agents.training.interrupts import Interrupts


class MixedOptimizer:
    def __init__(
        self, parameters: Iterable[Tensor], lr: float, weight_decay: float, interrupts: Interrupts
    ) -> None:
        self._parameters, self._interrupts = list(parameters), interrupts
        matrices = [each for each in self._parameters if each.ndim == 2 and min(each.shape) > 2]
        others = [each for each in self._parameters if each.ndim != 2 or min(each.shape) <= 2]
        self._parts = (
            torch.optim.Muon(matrices, lr, weight_decay, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, lr, weight_decay=0),
        )

    @property
    def param_groups(self) -> list[dict[str, Any]]:
        return [group for part in self._parts for group in part.param_groups]

    @property
    def has_stepped(self) -> bool:
        """In this process, or before the state that it restored was saved."""
        return any(part.state for part in self._parts)

    def zero_grad(self) -> None:
        for part in self._parts:
            part.zero_grad()

    def step(self) -> None:
        """Moves all the weights or, if interrupted, none."""
        check_finite("gradients", [each.grad for each in self._parameters if each.grad is not None])
        with self._interrupts.held():
            for part in self._parts:
                part.step()
            check_finite("weights", self._parameters)

    def tensors(self) -> Tensors:
        return {
            f"{number}.{index}.{name}": value
            for number, part in enumerate(self._parts)
            for index, state in part.state_dict()["state"].items()
            for name, value in state.items()
        }

    def restore(self, tensors: Tensors) -> None:
        saved = [part.state_dict() for part in self._parts]
        for key, value in tensors.items():
            number, index, name = key.split(".")
            saved[int(number)]["state"].setdefault(int(index), {})[name] = value
        for part, state in zip(self._parts, saved, strict=True):
            part.load_state_dict(state)
