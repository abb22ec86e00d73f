"""Words on frames, in a bundled font. Each word is drawn once and then stamped."""

import io
import math
import re
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from fortress_env.cards import RANK_COUNT, SUIT_SYMBOLS, is_red
from fortress_env.render.sprites import OVERSAMPLE, stamp
from fortress_env.render.suits import suit_mask
from fortress_env.render.theme import TEXT, Colour

# Digits go one by one, or every deal number would be a new word.
_PIECE = re.compile(rf"[^ 0-9{SUIT_SYMBOLS}]{{1,24}}|.")
_RED_ON_DARK = (255, 128, 120)
_BASELINE, _LINE_HEIGHT, _CAPITAL_HEIGHT = 1.0, 1.35, 0.73  # as shares of the size
_MARGIN = 2


class Style(NamedTuple):
    size: int
    colour: Colour = TEXT
    bold: bool = False


@cache
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    file = files(__package__) / "fonts" / f"DejaVuSansCondensed{'-Bold' if bold else ''}.ttf"
    # The basic layout is in every build of Pillow, so frames do not depend on the machine's libraries.
    return ImageFont.truetype(io.BytesIO(file.read_bytes()), size, layout_engine=ImageFont.Layout.BASIC)


def word_mask(word: str, size: int, bold: bool) -> tuple[Image.Image, float]:
    """A word, oversampled, and how far it moves the pen."""
    font = _font(size * OVERSAMPLE, bold)
    advance = font.getlength(word) / OVERSAMPLE
    width, height = math.ceil(advance) + 2 * _MARGIN, math.ceil(size * _LINE_HEIGHT)
    mask = Image.new("L", (width * OVERSAMPLE, height * OVERSAMPLE))
    ImageDraw.Draw(mask).text((_MARGIN * OVERSAMPLE, size * _BASELINE * OVERSAMPLE), word, 255, font, "ls")
    return mask, advance


@lru_cache(maxsize=4096)
def _piece(text: str, style: Style) -> tuple[np.ndarray, float]:
    size, colour, bold = style
    if text in SUIT_SYMBOLS:
        suit, side = SUIT_SYMBOLS.index(text), round(size * 0.8)
        mask, advance = Image.new("L", (side + 2 * _MARGIN, size + 2)), side + 1.0
        mask.paste(suit_mask(suit, side), (_MARGIN + 1, round(size * _BASELINE) - side + 1))
        colour = _RED_ON_DARK if is_red(suit * RANK_COUNT) else TEXT
    else:
        large, advance = word_mask(unicodedata.normalize("NFC", text).replace("\n", " "), size, bold)
        mask = large.reduce(OVERSAMPLE)
    sprite = Image.new("RGBA", mask.size, colour)
    sprite.putalpha(mask)
    return np.array(sprite), advance


def text_width(text: str, style: Style) -> int:
    return round(sum(_piece(piece, style)[1] for piece in _PIECE.findall(text)))


def write(
    frame: np.ndarray,
    text: str,
    x: int,
    y: int,
    style: Style,
    align: Literal["left", "centre", "right"] = "left",
    room: int = 2000,
) -> None:
    """Write one line with the middle of its capitals at `y`, cut short if it is wider than `room`."""
    pieces = [_piece(piece, style) for piece in _PIECE.findall(text[:300])]
    width = sum(advance for _, advance in pieces)
    if width > room:
        dots = _piece("...", style)
        while pieces and width + dots[1] > room:
            width -= pieces.pop()[1]
        pieces.append(dots)
        width += dots[1]
    left = x - _MARGIN - width * {"left": 0, "centre": 0.5, "right": 1}[align]
    top = y - round(style.size * (_BASELINE - _CAPITAL_HEIGHT / 2))
    for sprite, advance in pieces:
        stamp(frame, sprite, round(left), top)
        left += advance
