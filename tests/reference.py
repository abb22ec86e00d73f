"""The rules again, slowly and obviously, on lists of card names. It shares no code with the engine."""

import copy
import functools
import re
from dataclasses import dataclass

RANKS, SUITS = "A23456789TJQK", "CDHS"
GAME_NAMES = ["fortress", "beleaguered-castle", "streets-and-alleys", "citadel", "freecell"]
NAMED = {
    "fortress": "columns=10,building=suit-up-or-down",
    "beleaguered-castle": "streets-and-alleys:ranks=12",
    "streets-and-alleys": "columns=8,building=any-suit-down",
    "citadel": "beleaguered-castle:up_while_dealing=1",
    "freecell": "columns=8,cells=4,building=other-colour-down",
    "fortress-4x4": "fortress:ranks=4,columns=4",
    "fortress-6x5": "fortress:ranks=6,columns=5",
    "fortress-8x7": "fortress:ranks=8,columns=7",
    "fortress-10x8": "fortress:ranks=10,columns=8",
    "ten-by-one": "fortress:cells=1",
    "bastion": "fortress:cells=2,dealt_cells=2",
    "stronghold": "streets-and-alleys:cells=1",
    "siegecraft": "beleaguered-castle:cells=1",
    "bakers-game": "freecell:building=suit-down",
    "forecell": "freecell:dealt_cells=4,empty=kings",
}


@functools.cache
def rules_of(text):
    rules = {"cells": 0, "dealt_cells": 0, "empty": "any", "ranks": 13, "up_while_dealing": 0}
    for part in re.split("[:,]", text):
        name, _, value = part.partition("=")
        rules |= {name: int(value) if value.isdigit() else value} if value else rules_of(NAMED[name])
    return rules


def shuffled(number):
    deck = [rank + suit for rank in RANKS for suit in SUITS]
    x = number % 2**32
    for i in range(51, 0, -1):
        x = (214013 * x + 2531011) % 2**32
        h = x >> 16
        v = h & 0x7FFF if number < 2**31 else h | 0x8000 if number < 2**32 else h + 1
        deck[i], deck[v % (i + 1)] = deck[v % (i + 1)], deck[i]
    return deck[::-1]


@dataclass
class Board:
    game: str
    piles: list
    up: dict

    @classmethod
    def empty(cls, game):
        rules = rules_of(game)
        return cls(game, [[] for _ in range(rules["columns"] + rules["cells"])], dict.fromkeys(SUITS, 0))

    @classmethod
    def deal(cls, game, number):
        board, rules = cls.empty(game), rules_of(game)
        board.up = dict.fromkeys(SUITS, 13 - rules["ranks"])
        deck = [card for card in shuffled(number) if card[0] in RANKS[-rules["ranks"] :]]
        to_columns = len(deck) - rules["dealt_cells"]
        for turn, card in enumerate(deck):
            if rules["up_while_dealing"] and board.fits_foundation(card):
                board.up[card[1]] += 1
            elif turn < to_columns:
                board.piles[turn % board.columns].append(card)
            else:
                board.piles[board.columns + turn - to_columns].append(card)
        return board

    @property
    def columns(self):
        return rules_of(self.game)["columns"]

    @property
    def cards_up(self):
        return sum(self.up.values())

    def fits_foundation(self, card):
        return RANKS.index(card[0]) == self.up[card[1]]

    def fits_pile(self, card, target):
        rules = rules_of(self.game)
        if target >= self.columns:
            return not self.piles[target]
        if not self.piles[target]:
            return rules["empty"] == "any" or card[0] == "K"
        onto = self.piles[target][-1]
        drop = RANKS.index(onto[0]) - RANKS.index(card[0])
        return {
            "suit-up-or-down": card[1] == onto[1] and drop in (1, -1),
            "suit-down": card[1] == onto[1] and drop == 1,
            "other-colour-down": (card[1] in "DH") != (onto[1] in "DH") and drop == 1,
            "any-suit-down": drop == 1,
        }[rules["building"]]

    def moves(self):
        count = len(self.piles)
        return [
            source * count + target
            for source, pile in enumerate(self.piles)
            for target in range(count)
            if pile
            and (self.fits_foundation(pile[-1]) if source == target else self.fits_pile(pile[-1], target))
        ]

    def legal(self):
        return self.moves() or [len(self.piles) ** 2]

    def after(self, action):
        board = copy.copy(self)
        board.piles, board.up = [list(pile) for pile in self.piles], dict(self.up)
        source, target = divmod(action, len(self.piles))
        card = board.piles[source].pop()
        if source == target:
            board.up[card[1]] += 1
        else:
            board.piles[target].append(card)
        return board

    def compact(self):
        places = {card: (p, depth) for p, pile in enumerate(self.piles) for depth, card in enumerate(pile)}
        return [n for suit in SUITS for r, rank in enumerate(RANKS) for n in places.get(rank + suit, (12, r))]

    def text(self):
        lines = ["Foundations: " + " ".join(f"{suit}-{('0' + RANKS)[up]}" for suit, up in self.up.items())]
        if cells := self.piles[self.columns :]:
            lines.append("Freecells: " + " ".join(cell[0] if cell else "-" for cell in cells))
        return "\n".join(lines + [" ".join([":", *pile]) for pile in self.piles[: self.columns]])

    def most_cards(self, limit):
        """By visiting everything; None if there are more than `limit` positions."""
        seen, waiting, most = set(), [self], 0
        while waiting and most < 52:
            board = waiting.pop()
            key = tuple(
                frozenset(map(tuple, part))
                for part in (board.piles[: self.columns], board.piles[self.columns :])
            )
            if key not in seen:
                seen.add(key)
                if len(seen) > limit:
                    return None
                most = max(most, board.cards_up)
                waiting += [board.after(action) for action in board.moves()]
        return most
