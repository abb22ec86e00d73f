"""The cards, and the marks on the felt where they go. Every sprite has `MARGIN` around it for a shadow."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from fortress_env.cards import SUIT_SYMBOLS, card_name, is_red, rank, suit
from fortress_env.render import courts
from fortress_env.render.layout import CARD_HEIGHT, CARD_RADIUS, CARD_WIDTH, Face
from fortress_env.render.lettering import word_mask
from fortress_env.render.sprites import OVERSAMPLE, large_box, new_sheet, shrink
from fortress_env.render.suits import suit_mask
from fortress_env.render.theme import BLACK_INK, PAPER, PAPER_EDGE, RED_INK

MARGIN = 4

_LEAST_PICTURED = 50  # a narrower card has only a sign in its middle
_PICTURE_INSET = CARD_WIDTH - courts.SIZE[0]
_MARK_INK = (255, 255, 255, 64)
_PIPS_TOP, _PIPS_BOTTOM, _PIPS_SIDE = 40, 92, 19
# For ranks two to ten: how far down the pairs of pips lie, and the single ones between them.
_PIPS = [
    ((), (0.1, 0.9)),
    ((), (0, 0.5, 1)),
    ((0.1, 0.9), ()),
    ((0.05, 0.95), (0.5,)),
    ((0, 0.5, 1), ()),
    ((0, 0.5, 1), (0.25,)),
    ((0, 0.5, 1), (0.25, 0.75)),
    ((0, 1 / 3, 2 / 3, 1), (0.5,)),
    ((0, 1 / 3, 2 / 3, 1), (1 / 6, 5 / 6)),
]


def _outline(width: int) -> tuple[int, int, int, int]:
    return large_box(MARGIN, MARGIN, MARGIN + width, MARGIN + CARD_HEIGHT)


def _sheet(width: int) -> Image.Image:
    return new_sheet(width + 2 * MARGIN, CARD_HEIGHT + 2 * MARGIN)


@cache
def _blank(width: int) -> Image.Image:
    sheet, radius = _sheet(width), CARD_RADIUS * OVERSAMPLE
    ImageDraw.Draw(sheet).rounded_rectangle(_outline(width), radius, (0, 0, 0, 110))
    sheet = sheet.filter(ImageFilter.GaussianBlur(1.3 * OVERSAMPLE))
    ImageDraw.Draw(sheet).rounded_rectangle(_outline(width), radius, PAPER, PAPER_EDGE, OVERSAMPLE * 3 // 4)
    return sheet


def _print(sheet: Image.Image, mask: Image.Image, colour: tuple[int, ...], x: float, y: float) -> None:
    """Ink a shape, centred on a point of the card."""
    left, top = (MARGIN + x) * OVERSAMPLE - mask.width / 2, (MARGIN + y) * OVERSAMPLE - mask.height / 2
    sheet.paste(colour, (round(left), round(top)), mask)


def _sign(suit: int, size: float) -> Image.Image:
    return suit_mask(suit, round(size * OVERSAMPLE))


def _rank_mask(letters: str, size: int, widest: int) -> Image.Image:
    mask = word_mask(letters, size, bold=True)[0]
    mask = mask.crop(mask.getbbox())
    tallest = round(size * 0.78 * OVERSAMPLE)  # a tail of J or Q would be hidden in the tightest column
    fitted = min(mask.width, widest * OVERSAMPLE), min(mask.height, tallest)
    return mask.resize(fitted, Image.Resampling.LANCZOS)


def card_sheet(card: int, face: Face) -> Image.Image:
    """A card, oversampled. Its rank and suit fit in the strip that the tightest column leaves showing."""
    width, middle, ink = face.width, face.width / 2, RED_INK if is_red(card) else BLACK_INK
    sheet = _blank(width).copy()
    size, widest, inset, top, sign = (15, 18, 4, 2, 12) if face.small_print else (21, 26, 6, 4, 16)
    letters = _rank_mask(card_name(card)[:-1], size, min(widest, width - 2 * inset - sign))
    _print(sheet, letters, ink, inset + letters.width / OVERSAMPLE / 2, top + letters.height / OVERSAMPLE / 2)
    _print(sheet, _sign(suit(card), sign), ink, width - inset - sign / 2 + 1, top + sign / 2)
    if width < _LEAST_PICTURED:
        _print(sheet, _sign(suit(card), 24), ink, middle, 62)
    elif rank(card) == 0:
        _print(sheet, _sign(suit(card), 46), ink, middle, 60)
    elif rank(card) >= courts.JACK:
        picture = courts.court_picture(rank(card), is_red(card), OVERSAMPLE)
        picture = picture.resize(((width - _PICTURE_INSET) * OVERSAMPLE, picture.height))
        sheet.paste(picture, large_box(MARGIN + _PICTURE_INSET / 2, MARGIN + 30, 0, 0)[:2])
        _print(sheet, _sign(suit(card), 12), PAPER, middle, 93)
    else:
        _print_pips(sheet, card, ink, width)
    return sheet


def _print_pips(sheet: Image.Image, card: int, ink: tuple[int, ...], width: int) -> None:
    pairs, singles = _PIPS[rank(card) - 1]
    share = width / CARD_WIDTH
    sign = _sign(suit(card), share * (15.5 if len(pairs) > 3 else 17 if rank(card) > 4 else 20))
    places = [(side, down) for down in pairs for side in (-_PIPS_SIDE * share, _PIPS_SIDE * share)]
    for side, down in places + [(0, down) for down in singles]:
        pip = sign.rotate(180) if down > 0.5 else sign
        _print(sheet, pip, ink, width / 2 + side, _PIPS_TOP + 1 + down * (_PIPS_BOTTOM - _PIPS_TOP - 1))


def slot_sheet(mark: str, width: int) -> Image.Image:
    """An empty place. Its mark, if any, is the suit or the rank that it takes."""
    sheet = _sheet(width)
    ImageDraw.Draw(sheet).rounded_rectangle(
        _outline(width),
        CARD_RADIUS * OVERSAMPLE,
        (0, 24, 12, 50),
        (255, 255, 255, 56),
        OVERSAMPLE * 3 // 2,
    )
    if mark:
        shape = _sign(SUIT_SYMBOLS.index(mark), 38) if mark in SUIT_SYMBOLS else _rank_mask(mark, 52, width)
        _print(sheet, shape, _MARK_INK, width / 2, CARD_HEIGHT / 2)
    return sheet


@cache
def card_sprite(card: int, face: Face) -> np.ndarray:
    return shrink(card_sheet(card, face))
