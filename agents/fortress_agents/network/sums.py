"""Sums over bags of rows: how tokens hear each other, forwards and backwards, in one library call each."""

import functools
from typing import Any

import torch
from torch import Tensor

from fortress_agents.network.encoding.bags import Bags


class Sums:
    """Multiplies by a sparse matrix of ones, which has a row for each bag and `sources` columns."""

    def __init__(self, bags: Bags, sources: int, device: torch.device) -> None:
        self._bags, self._sources, self._device = bags, sources, device
        self._rows, self._offsets = (torch.from_numpy(array).to(device) for array in bags)

    def __call__(self, table: Tensor) -> Tensor:
        if table.requires_grad and torch.is_grad_enabled():
            return _Differentiable.apply(table, self)
        # The same as the functional form, without its checks in Python, which cost more than a small batch.
        return torch.embedding_bag(table, self._rows, self._offsets, include_last_offset=True)[0]

    @functools.cached_property
    def transposed(self) -> Sums:
        return Sums(self._bags.transposed(self._sources), len(self._offsets) - 1, self._device)


class _Differentiable(torch.autograd.Function):
    """`embedding_bag`'s own gradient sorts the bags at every call. This does so once for all the layers."""

    @staticmethod
    def forward(context: Any, table: Tensor, sums: Sums) -> Tensor:
        context.sums = sums
        return sums(table.detach())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.sums.transposed(gradient.contiguous()), None
