"""The one drawing routine, behind `rgb_array`, the windows, and GIF and MP4 files."""

from functools import lru_cache

import numpy as np

from fortress_env.cards import CARD_COUNT, SUIT_SYMBOLS
from fortress_env.games import Empty, Game
from fortress_env.render import layout, theme
from fortress_env.render.faces import MARGIN, card_sprite, slot_sheet
from fortress_env.render.layout import BAR_HEIGHT, CARD_HEIGHT, CARD_RADIUS, HEIGHT, WIDTH, Spot
from fortress_env.render.lettering import Style, text_width, write
from fortress_env.render.scene import Scene
from fortress_env.render.sprites import panel, shrink, stamp, stamp_centred
from fortress_env.render.theme import TONE_COLOURS, Tone

# Few enough that a GIF can hold them all.
_FELT_SHADES = np.linspace(theme.FELT_LIGHT, theme.FELT_DARK, 40).round().astype(np.uint8)
_INSET = 14
_BAR_TEXT = 17
_PLAQUE_HEIGHT = 92


def draw_image(scene: Scene) -> np.ndarray:
    """A new RGB array of shape (`HEIGHT`, `WIDTH`, 3)."""
    frame = empty_table(scene.position.game).copy()
    spots = layout.card_spots(scene.position)
    if scene.lifted:
        del spots[scene.lifted[0]]
    if scene.move and scene.move.source is not None:
        left = layout.top_spot(scene.position, scene.move.source, extra=1)
        stamp(frame, _ghost(left.width, scene.move_tone), left.x, left.y)
    _draw_cards(frame, scene, spots)
    for spot, tone in scene.outlines:
        _outline(frame, spot, tone)
    if scene.ending:
        _draw_plaque(frame, scene)
    _draw_bars(frame, scene)
    if scene.lifted:
        card, spot = scene.lifted
        stamp(frame, card_sprite(card, spot.face), spot.x - MARGIN, spot.y - MARGIN)
    return frame


@lru_cache(maxsize=16)
def empty_table(game: Game) -> np.ndarray:
    down, across = np.ogrid[:HEIGHT, :WIDTH]
    shade = np.minimum(1, ((across / WIDTH - 0.5) ** 2 + (down / HEIGHT - 0.4) ** 2) * 1.9)
    frame = _FELT_SHADES[(shade * (len(_FELT_SHADES) - 1)).round().astype(np.intp)]
    frame[:BAR_HEIGHT] = theme.BAR
    for spot, mark in slots(game):
        stamp(frame, shrink(slot_sheet(mark, spot.width)), spot.x - MARGIN, spot.y - MARGIN)
    for label, spot in layout.pile_labels(game):
        write(frame, label, spot.x + spot.width // 2, spot.y, Style(14), "centre")
    return frame


def slots(game: Game) -> list[tuple[Spot, str]]:
    """The places on the felt, each with a mark for the suit or the rank that it takes, if just one."""
    marks = ["K" if game.empty is Empty.KINGS else ""] * game.columns + [""] * game.cells
    foundations = [(layout.foundation_spot(game, suit), mark) for suit, mark in enumerate(SUIT_SYMBOLS)]
    return foundations + [(layout.pile_spot(game, pile), mark) for pile, mark in enumerate(marks)]


def _draw_cards(frame: np.ndarray, scene: Scene, spots: dict[int, Spot]) -> None:
    moved = scene.move.cards if scene.move else ()
    for (card, spot), above in zip(spots.items(), [*list(spots.values())[1:], None], strict=True):
        if spot == above:
            continue  # inside a foundation
        sprite = card_sprite(card, spot.face)
        if above and above.x == spot.x and 0 < above.y - spot.y < CARD_HEIGHT:
            sprite = sprite[: MARGIN + above.y - spot.y + CARD_RADIUS]  # the rest is about to be covered
        stamp(frame, sprite, spot.x - MARGIN, spot.y - MARGIN)
        if card in moved:
            _outline(frame, spot, scene.move_tone)


def _ghost(width: int, tone: Tone) -> np.ndarray:
    """Shows from under a pile, where the moved card lay."""
    return panel(width, CARD_HEIGHT, CARD_RADIUS, TONE_COLOURS[tone], fill=36, edge=190)


def _outline(frame: np.ndarray, spot: Spot, tone: Tone) -> None:
    ring = panel(spot.width + 6, CARD_HEIGHT + 4, CARD_RADIUS + 2, TONE_COLOURS[tone], 40, 255, rim=3.5)
    stamp(frame, ring, spot.x - 3, spot.y - 2)


def _draw_plaque(frame: np.ndarray, scene: Scene) -> None:
    """The ending in large letters, below the cards. Without room for it, the bar alone says it."""
    free_from = layout.cards_end(scene.position)
    if layout.TABLE_END - free_from < _PLAQUE_HEIGHT + 12:
        return
    (words, tone), up = scene.verdict, scene.position.cards_up
    colour = TONE_COLOURS[tone]
    style = Style(38, colour, bold=True)
    details = (
        [f"All {up} cards are up"]
        if up == CARD_COUNT
        else [f"{up} of {CARD_COUNT} cards are up", scene.status]
    )
    detail = " · ".join(filter(None, details))
    width = max(240, text_width(words, style), text_width(detail, Style(_BAR_TEXT))) + 80
    middle = min((free_from + layout.TABLE_END) // 2, free_from + 120)
    stamp_centred(frame, panel(width, _PLAQUE_HEIGHT, 14, theme.BAR, 235), WIDTH // 2, middle)
    stamp_centred(frame, panel(width, _PLAQUE_HEIGHT, 14, colour, 0, 255), WIDTH // 2, middle)
    write(frame, words, WIDTH // 2, middle - 13, style, "centre")
    write(frame, detail, WIDTH // 2, middle + 25, Style(_BAR_TEXT), "centre")


def _draw_bars(frame: np.ndarray, scene: Scene) -> None:
    frame[layout.TABLE_END :] = empty_table(scene.position.game)[:BAR_HEIGHT]  # over the longest columns
    _write_title(frame, scene, _write_right(frame, BAR_HEIGHT // 2, scene.progress, theme.FAINT_TEXT))
    (status, tone), y = scene.verdict, HEIGHT - BAR_HEIGHT // 2
    room = _write_right(frame, y, status, TONE_COLOURS[tone])
    write(frame, scene.caption, _INSET, y, Style(_BAR_TEXT, TONE_COLOURS[scene.caption_tone]), room=room)


def _write_right(frame: np.ndarray, y: int, words: str, colour: theme.Colour) -> int:
    """Returns the room that is left in the bar."""
    style = Style(_BAR_TEXT, colour)
    write(frame, words, WIDTH - _INSET, y, style, "right")
    return WIDTH - 3 * _INSET - text_width(words, style)


def _write_title(frame: np.ndarray, scene: Scene, room: int) -> None:
    title, rules = scene.heading
    if rules:
        write(frame, title, _INSET, 11, Style(15, bold=True), room=room)
        write(frame, rules, _INSET, 27, Style(12, theme.FAINT_TEXT), room=room)
    else:
        write(frame, title, _INSET, BAR_HEIGHT // 2, Style(_BAR_TEXT, bold=True), room=room)
