"""Muon for the hidden matrices and AdamW for the rest, behind one optimizer's interface."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from fortress_agents.network.checkpoints import Tensors
from fortress_agents.training.divergence import checked_norm
from fortress_agents.training.interrupts import Interrupts

_MOMENTUM = 0.9
_LARGEST_GRADIENT = 1.0
# Five rounds of this quintic bring all the singular values of a matrix close to 1.
_QUINTIC, _ROUNDS = (3.4445, -4.7750, 2.0315), 5


class Muon(torch.optim.Optimizer):
    """The rule of `torch.optim.Muon` with `match_rms_adamw`, for all the matrices of one shape at once.

    That one always computes in bfloat16, which takes up to half of a run where the processor lacks it.
    """

    def __init__(self, parameters: list[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__([{"params": parameters}], {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        alike = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                if "momentum_buffer" not in (state := self.state[weight]):
                    state["momentum_buffer"] = torch.zeros_like(weight)
                momentum = state["momentum_buffer"].lerp_(weight.grad, 1 - _MOMENTUM)
                alike[weight.shape].append((weight, weight.grad.lerp(momentum, _MOMENTUM)))
        for shape, pairs in alike.items():
            weights, directions = zip(*pairs, strict=True)
            updates = _orthogonal(torch.stack(directions)) * (0.2 * max(shape) ** 0.5 * group["lr"])
            for weight, update in zip(weights, updates, strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update)


def _orthogonal(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    linear, cubic, quintic = _QUINTIC
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(_ROUNDS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(
            gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), matrices, beta=linear
        )
    return matrices


class MixedOptimizer:
    def __init__(
        self, parameters: Iterable[Tensor], lr: float, weight_decay: float, interrupts: Interrupts
    ) -> None:
        self._parameters, self._interrupts = list(parameters), interrupts
        matrices = [each for each in self._parameters if each.ndim == 2 and min(each.shape) > 2]
        others = [each for each in self._parameters if each.ndim != 2 or min(each.shape) <= 2]
        self._parts = (
            Muon(matrices, lr, weight_decay),
            torch.optim.AdamW([{"params": others}], lr, weight_decay=0),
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
        norm = checked_norm("gradients", [each.grad for each in self._parameters if each.grad is not None])
        nn.utils.clip_grads_with_norm_(self._parameters, _LARGEST_GRADIENT, norm)
        with self._interrupts.held():
            for part in self._parts:
                part.step()
            checked_norm("weights", self._parameters)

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
