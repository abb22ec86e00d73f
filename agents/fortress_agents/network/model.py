"""The network: tokens pass messages along their links, then each allowed move is scored from its tokens."""

from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fortress_agents.network import Shape
from fortress_agents.network.encoding import (
    FEATURE_COUNT,
    MOVE_FEATURE_COUNT,
    MOVE_LINK_COUNT,
    NO_TOKEN,
    PARENTS,
    encode,
    link_count,
)
from fortress_env.cards import CARD_COUNT
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.states import States

MASKED = -1e9
_CAUTION = 2.0  # the weight, beside its logit, of the log-probability that a choice keeps the win
_TYPICAL_TOKENS = 24


class Heads(NamedTuple):
    """What the trainers fit."""

    logits: Tensor  # (positions, actions); `MASKED` where the mask is false
    keeps_win: Tensor  # the same shape: the log-odds that a card move keeps the win
    values: Tensor  # (positions,): the reward to come, which only PPO trains


class _Graph(NamedTuple):
    links: Tensor  # rows of the tokens followed by the groups
    groups: Tensor | None
    board: Tensor
    boards: int


def _board_means(tokens: Tensor, graph: _Graph) -> Tensor:
    return tokens.new_zeros(graph.boards, tokens.shape[1]).index_add(0, graph.board, tokens) / _TYPICAL_TOKENS


def _times(rows: Tensor, weight: Tensor) -> Tensor:
    """The largest product. For plain float32 play, oneDNN can be twice as fast as the default library."""
    plain = rows.is_cpu and rows.dtype == torch.float32 and not torch.is_grad_enabled()
    if plain and torch.backends.mkldnn.is_available():
        return nn.functional.linear(rows.to_mkldnn(), weight).to_dense()
    return nn.functional.linear(rows, weight)


class _Layer(nn.Module):
    def __init__(self, shape: Shape, links: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(shape.width, elementwise_affine=False)
        self.mix = nn.Linear(links * shape.width, shape.hidden, bias=False)
        self.context = nn.Linear(shape.width, shape.hidden)
        self.out = nn.Linear(shape.hidden, shape.width, bias=False)

    def forward(self, tokens: Tensor, graph: _Graph) -> Tensor:
        rows = normed = self.norm(tokens)
        if graph.groups is not None:
            sums = normed.new_zeros(2 * CARD_COUNT * graph.boards, normed.shape[1])
            for groups in graph.groups:
                sums.index_add_(0, groups, normed)
            rows = torch.cat([normed, sums])
        linked = rows.index_select(0, graph.links).view(len(tokens), -1)
        context = self.context(_board_means(normed, graph)).index_select(0, graph.board)
        return tokens + self.out(torch.relu_(_times(linked, self.mix.weight) + context))


class Network(nn.Module):
    """Reads observations of either kind and masks. Equivariant to column order and to suit symmetry."""

    def __init__(self, game: Game, shape: Shape = Shape()) -> None:
        super().__init__()
        self.game, self.shape = game, shape
        self.knows_verdicts = False  # whether `keeps_win` has been trained
        self.link_count = link_count(game)
        width, wide = shape.width, 2 * shape.hidden
        self.embed = nn.Linear(FEATURE_COUNT, width)
        self.layers = nn.ModuleList(_Layer(shape, self.link_count) for _ in range(shape.layers))
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.move_hidden = nn.Linear((MOVE_LINK_COUNT + 1) * width + MOVE_FEATURE_COUNT, wide)
        self.move_head = nn.Linear(wide, 2)
        self.board_hidden = nn.Linear(width, wide)
        self.board_head = nn.Linear(wide, 2)
        nn.init.normal_(self.embed.weight, std=0.25)

    def forward(self, observations: Tensor | np.ndarray, masks: Tensor | np.ndarray) -> tuple[Tensor, Tensor]:
        """`judge`, for observations and masks of the assisted game."""
        return self.judge(States.of(observations, self.game), masks)

    def judge(self, states: States, masks: Tensor | np.ndarray | None = None) -> tuple[Tensor, Tensor]:
        """The logits that agents play by, and each position's value.

        After imitation the value is the best move's chance of keeping a win; after PPO, the reward to come.
        """
        logits, keeps_win, values = self.heads(states, masks)
        if not self.knows_verdicts:
            return logits, values
        doubt = nn.functional.logsigmoid(keeps_win)
        won = torch.from_numpy(states.won).to(doubt)
        return (logits + _CAUTION * doubt * (keeps_win > MASKED)), doubt.amax(dim=1).exp().maximum(won)

    def heads(self, states: States, masks: Tensor | np.ndarray | None = None) -> Heads:
        """By default the masks are the states' own."""
        count, weight = len(states), self.embed.weight
        masks = (
            states.masks
            if masks is None
            else np.asarray(masks.cpu() if isinstance(masks, Tensor) else masks, np.bool_)
        )
        if states.game != self.game or masks.size != count * self.game.action_count:
            raise FortressError(f"this network takes positions of {self.game.title}, each with its mask")
        masks = masks.reshape(count, self.game.action_count)
        encoding = encode(states, masks)

        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(
                weight.device, weight.dtype if array.dtype.kind == "f" else None
            )

        # Padding tokens belong to an extra board and have no features. Missing links point at the first.
        blank = len(encoding.board)
        links = _padded(encoding.links[:, : self.link_count], NO_TOKEN)
        links[:, PARENTS:] += len(links) * (links[:, PARENTS:] != NO_TOKEN)
        links[links == NO_TOKEN] = blank
        groups = _padded(encoding.groups, 2 * CARD_COUNT * count).T.copy()
        graph = _Graph(
            tensor(links.ravel()),
            tensor(groups) if self.link_count > PARENTS else None,
            tensor(_padded(encoding.board, count)),
            count + 1,
        )
        tokens = self.embed(tensor(_padded(encoding.features, 0)))
        present = (graph.board < count).to(tokens.dtype)[:, None]
        for layer in self.layers:
            tokens = layer(tokens * present, graph)
        tokens = self.norm(tokens * present)
        boards = _board_means(tokens, graph)

        move_links = _padded(encoding.move_links, NO_TOKEN)
        move_links[move_links == NO_TOKEN] = blank
        moves = [
            tokens.index_select(0, tensor(move_links.ravel())).view(len(move_links), -1),
            boards.index_select(0, tensor(_padded(encoding.move_board, count))),
            tensor(_padded(encoding.move_features, 0)).to(tokens.dtype),
        ]
        move_hidden = torch.relu(self.move_hidden(torch.cat(moves, 1)))[: len(encoding.move_board)]
        board_hidden = torch.relu(self.board_hidden(boards))[:count]
        with torch.autocast(weight.device.type, enabled=False):
            scores = self.move_head(move_hidden.to(weight.dtype))
            values, concede = self.board_head(board_hidden.to(weight.dtype)).unbind(1)
        table = scores.new_full((count, self.game.action_count, 2), MASKED)
        table[tensor(encoding.move_board), tensor(encoding.move_action)] = scores
        table[:, -1, 0] = torch.where(tensor(masks[:, -1].copy()), concede, MASKED)
        return Heads(table[..., 0], table[..., 1], values)

    def fast_arithmetic(self) -> AbstractContextManager[Any]:
        """bfloat16 where the hardware has it, which trains about three times as fast."""
        device = self.embed.weight.device.type
        if device == "cpu":
            native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
        else:
            native = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast(device, torch.bfloat16, enabled=native)


def _padded(rows: np.ndarray, fill: int) -> np.ndarray:
    """At least one row longer. oneDNN prepares a routine for each shape, so keep those few."""
    multiple = 128 if torch.is_autocast_enabled("cpu") else 16
    padding = np.full((multiple - len(rows) % multiple, *rows.shape[1:]), fill, rows.dtype)
    return np.concatenate([rows, padding])
