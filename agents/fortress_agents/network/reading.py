"""Encoded positions as tensors beside the weights: all of a pass that needs no weight."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor

from fortress_agents.network.encoding import Inputs, encode
from fortress_agents.network.sums import Sums
from fortress_env.states import States


class Reading:
    """Of one or more parts, each of one game. A *cell* is a place in the parts' masks, laid end to end."""

    def __init__(self, parts: Sequence[tuple[States, np.ndarray]], inputs: Inputs, weight: Tensor) -> None:
        encoding, device = encode(parts, inputs), weight.device
        self.shapes = [masks.shape for _, masks in parts]
        tokens, boards = len(encoding.features), sum(count for count, _ in self.shapes)
        self.features, self.move_features = (
            torch.from_numpy(array).to(weight) for array in (encoding.features, encoding.move_features)
        )
        self.along_links = Sums(encoding.links, tokens * inputs.slices, device)
        self.by_board = Sums(encoding.boards, tokens, device)
        self.by_move = Sums(encoding.move_links, tokens, device)
        self.board_of_move = Sums(encoding.move_boards, boards, device)

        widths = np.repeat(*np.array(self.shapes).T[::-1])
        ends = widths.cumsum()
        conceding = np.flatnonzero(np.concatenate([masks[:, -1] for _, masks in parts]))
        move_cells = (ends - widths)[encoding.move_board] + encoding.move_action
        self.move_cells, self.conceding, self.concede_cells = (
            torch.from_numpy(array).to(device) for array in (move_cells, conceding, ends[conceding] - 1)
        )

    def for_learning(self) -> Self:
        """Does now what the backward pass would have to."""
        for sums in (self.along_links, self.by_board, self.by_move, self.board_of_move):
            _ = sums.transposed
        return self
