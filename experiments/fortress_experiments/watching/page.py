"""The replay as one web page. Python works out every position and remark; the script only shows them."""

import base64
import hashlib
import html
import io
import json
import math
from functools import lru_cache
from importlib.resources import files
from string import Template
from typing import Any

from PIL import Image

from fortress_env.cards import CARD_COUNT, RANK_COUNT, card_name
from fortress_env.render import layout, theme
from fortress_env.render.faces import MARGIN, card_sheet, slot_sheet
from fortress_env.render.image import slots
from fortress_env.render.scene import Scene
from fortress_experiments.watching.choices import choice_at
from fortress_experiments.watching.playback import SPEEDS, Playback, seconds_on, slide_seconds
from fortress_experiments.watching.review import rescue_summary, summary
from fortress_experiments.watching.storyboard import Storyboard

_TABLE_PADDING, _WIDEST_SIDE, _PLAQUE_ROOM = 14, 45, 96


def make_page(playback: Playback) -> str:
    played, game = playback.played, playback.played.recording.start.game
    stories = [played, playback.rescue] if playback.rescue else [played]
    spots = {
        spot
        for story in stories
        for scene in story.scenes
        for spot in layout.card_spots(scene.position).values()
    }
    plaques_end = max(_plaque_y(story.scenes[-1]) for story in stories) + _PLAQUE_ROOM // 2
    lowest = max(plaques_end, *(spot.y + layout.CARD_HEIGHT for spot in spots))
    left = max(0, min(spot.x for spot, _ in slots(game)) - _WIDEST_SIDE)  # so a few columns can fill a phone
    faces = tuple(sorted({spot.face for spot in spots}))
    marks = tuple(sorted({mark for _, mark in slots(game)}))
    width = layout.usual_face(game).width
    sheet, rows = _sprite_sheet(faces, marks, width)
    data = {
        "table": {
            "left": left,
            "width": layout.WIDTH - 2 * left,
            "top": layout.BAR_HEIGHT,
            "bottom": lowest + _TABLE_PADDING,
        },
        "card": {"width": width, "height": layout.CARD_HEIGHT},
        "faceWidths": [face.width for face in faces],
        "sheet": {"columns": RANK_COUNT, "rows": rows, "margin": MARGIN},
        "names": [card_name(card) for card in range(CARD_COUNT)],
        "slots": [[len(faces) * CARD_COUNT + marks.index(mark), *spot[:2]] for spot, mark in slots(game)],
        "labels": [[label, *spot[:2]] for label, spot in layout.pile_labels(game)],
        "lines": [
            {
                "title": story.scenes[0].heading[0],
                "summary": _summary(story, played),
                "steps": _steps(story, faces),
            }
            for story in stories
        ],
        "losingMove": played.review.losing_move,
        "fork": played.review.last_winnable,
        "speeds": [[speed, slide_seconds(speed)] for speed in sorted({*SPEEDS, playback.speed})],
        "speed": playback.speed,
    }
    script, sprites = _asset("page.js"), f".sprite {{ background-image: url({sheet}); }}"
    return Template(_asset("page.html")).substitute(
        title=html.escape(played.scenes[0].heading[0]),
        rules=html.escape(played.scenes[0].heading[1]),
        summary=html.escape(_summary(played, played)),
        style=f":root {{ {_colour_variables()} }}\n{sprites}\n{_asset('page.css')}",
        # With no "<" in it, nothing in the data can end its element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _colour_variables() -> str:
    colours = {tone.value: colour for tone, colour in theme.TONE_COLOURS.items()} | {
        "felt-light": theme.FELT_LIGHT,
        "felt-dark": theme.FELT_DARK,
        "bar": theme.BAR,
        "button": theme.BUTTON,
        "faint": theme.FAINT_TEXT,
    }
    return " ".join(f"--{name}: rgb{colour};" for name, colour in colours.items())


def _summary(story: Storyboard, played: Storyboard) -> str:
    if story is played:
        return summary(played.recording, played.review)
    return rescue_summary(story.recording, played.recording.player, played.review.last_winnable or 0)


def _steps(story: Storyboard, faces: tuple[layout.Face, ...]) -> list[dict[str, Any]]:
    """The steps. Each lists only the cards whose place has changed, as [card, x, y, face]."""
    steps: list[dict[str, Any]] = []
    before: dict[int, layout.Spot] = {}
    for step, scene in enumerate(story.scenes):
        spots = layout.card_spots(scene.position)
        changed = [
            [card, spot.x, spot.y, faces.index(spot.face)]
            for card, spot in spots.items()
            if before.get(card) != spot
        ]
        steps.append(
            _remarks(scene)
            | {
                "choice": _choice(story, step) if story.recording.odds else None,
                "changed": changed,
                "linger": seconds_on(story, step, 1) - 1,
            }
        )
        before = spots
    return steps


def _choice(story: Storyboard, step: int) -> dict[str, Any]:
    title, note, listed, made_at = choice_at(story, step)
    odds = [[each[0], round(each[1], 4), each.taken, round(each.penalty, 2)] for each in listed]
    return {"title": title, "note": note, "odds": odds, "madeAt": made_at}


def _plaque_y(scene: Scene) -> int:
    return layout.cards_end(scene.position) + _PLAQUE_ROOM * 2 // 3


def _remarks(scene: Scene) -> dict[str, Any]:
    move = scene.move
    left = None if move is None or move.source is None else layout.top_spot(scene.position, move.source, 1)
    return {
        "caption": [scene.caption, scene.caption_tone],
        "status": scene.verdict if scene.ending == "won" else [scene.status, scene.status_tone],
        "ending": scene.verdict if scene.ending else None,
        "plaqueY": _plaque_y(scene) if scene.ending else 0,
        "chanceTone": scene.status_tone,
        "progress": scene.progress,
        "moved": sorted(move.cards) if move else [],
        "illegal": bool(move and move.illegal),
        "moveTone": scene.move_tone,
        "left": left and [left.x, left.y, left.width],
    }


@lru_cache(maxsize=16)
def _sprite_sheet(faces: tuple[layout.Face, ...], marks: tuple[str, ...], slot_width: int) -> tuple[str, int]:
    """A pack in each face and then the slots, as a data address; and how many rows they fill.

    They are at twice their size, for sharp screens.
    """
    sprites = [card_sheet(card, face) for face in faces for card in range(CARD_COUNT)]
    sprites += [slot_sheet(mark, slot_width) for mark in marks]
    (width, height), rows = (side // 2 for side in sprites[-1].size), math.ceil(len(sprites) / RANK_COUNT)
    sheet = Image.new("RGBA", (width * RANK_COUNT, height * rows))
    for index, sprite in enumerate(sprites):
        sheet.paste(sprite.reduce(2), (index % RANK_COUNT * width, index // RANK_COUNT * height))
    encoded = io.BytesIO()
    sheet.save(encoded, "WEBP", lossless=True, method=2)
    return f"data:image/webp;base64,{base64.b64encode(encoded.getvalue()).decode()}", rows
