"""Our network: tokens pass messages along their links, then each allowed move is scored from its tokens."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fortress_agents.network import Shape
from fortress_agents.network.designs import FIRST, LATEST, Design, get_design
from fortress_agents.network.encoding.features import MOVE_LINK_COUNT
from fortress_agents.network.reading import Reading
from fortress_agents.network.sums import Sums
from fortress_env.errors import FortressError
from fortress_env.games import Game
from fortress_env.states import States

MASKED = -1e9
_SAFETY = 2.0  # the weight, beside its preference, of the log-probability that a choice keeps the win
_TYPICAL_TOKENS = 24
# On AMD's processors the default library leaves AVX-512 unused, and oneDNN is then twice as fast.
_PREFERS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"


class Heads(NamedTuple):
    """What the trainers fit. Tables by action are `MASKED` where the mask is false."""

    logits: Tensor  # what agents play by
    values: Tensor  # the reward to come
    preferences: Tensor  # the logits, before any caution
    keeps_win: Tensor | None  # by action, the log-odds that a card move keeps the win
    winnable: Tensor | None  # the log-odds that the position can be won


def _add_product(sums: Tensor, rows: Tensor, weight: Tensor) -> Tensor:
    if _PREFERS_ONEDNN and rows.is_cpu and rows.dtype == torch.float32 and not torch.is_grad_enabled():
        return functional.linear(rows.to_mkldnn(), weight).to_dense().add_(sums)
    return sums.addmm(rows, weight.T)


class _Layer(nn.Module):
    def __init__(self, shape: Shape, design: Design) -> None:
        super().__init__()
        self._design, self._slice = design, shape.width // design.inputs.slices
        self.mix = nn.Linear(len(design.inputs.wiring) * self._slice, shape.hidden, bias=False)
        self.context = nn.Linear(shape.width, shape.hidden)
        self.out = nn.Linear(shape.hidden, shape.width, bias=False)

    def forward(self, tokens: Tensor, along_links: Sums, by_board: Sums) -> Tensor:
        spoken = functional.layer_norm(tokens, tokens.shape[1:]) if self._design.normed else tokens
        heard = along_links(spoken.view(-1, self._slice)).view(len(tokens), -1)
        context = by_board.transposed(self.context(by_board(spoken) / _TYPICAL_TOKENS))
        hidden = self._design.activation(_add_product(context, heard, self.mix.weight))
        return tokens.addmm(hidden, self.out.weight.T)


class Network(nn.Module):
    """Equivariant to column order and to suit symmetry."""

    observation = "compact"  # it reads `planes` as well
    caution = 1.0  # multiplies the weight of safety in a logit, and divides that of preference

    def __init__(self, game: Game, shape: Shape = Shape(), design: int = LATEST) -> None:
        super().__init__()
        self.game, self.shape = game, shape  # observations are read as that game's
        self.design = get_design(design, game, shape.width)
        self.general = False  # trained on many rule sets, and so allowed to play any
        self.values_are_chances = False
        width, wide, inputs = shape.width, 2 * shape.hidden, self.design.inputs
        self.embed = nn.Linear(inputs.features, width)
        self.layers = nn.ModuleList(_Layer(shape, self.design) for _ in range(shape.layers))
        self.move_hidden = nn.Linear((MOVE_LINK_COUNT + 1) * width + inputs.move_features, wide)
        self.move_head = nn.Linear(wide, 2)
        self.board_hidden = nn.Linear(width, wide)
        self.board_head = nn.Linear(wide, 2)
        self.chance_head = None if design == FIRST else nn.Linear(wide, 1)
        if not self.embed.weight.is_meta:  # where drawing from a normal would first import the compiler
            nn.init.normal_(self.embed.weight, std=0.2)

    def plays(self, game: Game) -> bool:
        return self.general or game == self.game

    def forward(
        self, observations: Tensor | np.ndarray | States, masks: Tensor | np.ndarray | None = None
    ) -> tuple[Tensor, Tensor]:
        """The logits of the assisted game's actions, and each position's value. `States` bring their masks.

        The value is the chance that the position can be won if that was taught, or else the reward to come.
        """
        states = observations if isinstance(observations, States) else States.of(observations, self.game)
        heads = self.heads(states, masks)
        if not self.values_are_chances:
            return heads.logits, heads.values
        if heads.winnable is not None:
            chances = heads.winnable.sigmoid()
        else:  # the first design has only the chance of its best move
            assert heads.keeps_win is not None
            chances = heads.keeps_win.amax(dim=1).sigmoid()
        return heads.logits, chances.maximum(torch.from_numpy(states.won).to(chances))

    def heads(self, states: States, masks: Tensor | np.ndarray | None = None) -> Heads:
        given = states.masks if masks is None else masks.cpu() if isinstance(masks, Tensor) else masks
        return self.answer(self.read([(states, np.asarray(given, np.bool_))]))[0]

    def read(self, parts: Sequence[tuple[States, np.ndarray]]) -> Reading:
        for states, masks in parts:
            if not self.plays(states.game) or masks.size != len(states) * states.game.action_count:
                raise FortressError(f"this network takes positions of {self.game.title}, each with its mask")
        parts = [(states, masks.reshape(len(states), states.game.action_count)) for states, masks in parts]
        return Reading(parts, self.design.inputs, self.embed.weight)

    def answer(self, reading: Reading) -> list[Heads]:
        """For each of its parts."""
        move_hidden, board_hidden = self._hidden(reading)
        precise = self.embed.weight
        with torch.autocast(precise.device.type, enabled=False):
            preferences, keeps_win = self.move_head(move_hidden.to(precise.dtype)).unbind(1)
            board_hidden = board_hidden.to(precise.dtype)
            values, concede = self.board_head(board_hidden).unbind(1)
            winnable = None if self.chance_head is None else self.chance_head(board_hidden)[:, 0]
        # Under the first design, only imitation trained `keeps_win`.
        safety = _SAFETY * self.caution * (self.design.number != FIRST or self.values_are_chances)
        blend = preferences / self.caution + safety * functional.logsigmoid(keeps_win)
        scores = torch.stack([blend, preferences, keeps_win])
        counts = [count for count, _ in reading.shapes]
        sizes = [count * actions for count, actions in reading.shapes]
        cells = scores.new_full((len(scores), sum(sizes)), MASKED)
        cells[:, reading.move_cells] = scores
        if len(reading.conceding):
            cells[:2, reading.concede_cells] = concede[reading.conceding]
        chances = [None] * len(counts) if winnable is None else winnable.split(counts)
        parts = zip(reading.shapes, cells.split(sizes, 1), values.split(counts), chances, strict=True)
        answers = []
        for shape, own_cells, own_values, own_chances in parts:
            logits, *tables = own_cells.unflatten(1, shape).unbind()
            answers.append(Heads(logits, own_values, tables[0], tables[1], own_chances))
        return answers

    def _hidden(self, reading: Reading) -> tuple[Tensor, Tensor]:
        """The last hidden layer of each move and of each position."""
        tokens = self.embed(reading.features)
        for layer in self.layers:
            tokens = layer(tokens, reading.along_links, reading.by_board)
        tokens = functional.layer_norm(tokens, tokens.shape[1:]).to(tokens.dtype)
        boards = reading.by_board(tokens) / _TYPICAL_TOKENS
        moves = [
            reading.by_move(tokens).view(len(reading.move_features), -1),
            reading.board_of_move(boards),
            reading.move_features.to(tokens.dtype),
        ]
        move_hidden = self.move_hidden(torch.cat(moves, 1))[: len(reading.move_cells)]
        return self.design.activation(move_hidden), self.design.activation(self.board_hidden(boards))

    def fast_arithmetic(self) -> AbstractContextManager[Any]:
        """bfloat16 where the hardware has it, and torch has not been told to hold back."""
        device = self.embed.weight.device.type
        if device == "cpu":
            native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
            native = native and torch.backends.cpu.get_cpu_capability() == "AVX512"
        else:
            native = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        # Threads would share the cache, and so get weights from before the last update.
        return torch.autocast(device, torch.bfloat16, enabled=native, cache_enabled=False)
