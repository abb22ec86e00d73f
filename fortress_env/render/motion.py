"""The pictures between two moves."""

from dataclasses import replace

from fortress_env.render.layout import Spot, card_spots
from fortress_env.render.scene import Scene


def sliding(scene: Scene, start: Spot, share: float) -> Scene:
    """The scene with its moved card `share` of the way from `start` to where it lands."""
    if share >= 1 or not scene.move or len(scene.move.cards) != 1:
        return scene
    (card,) = scene.move.cards
    end, eased = card_spots(scene.position)[card], share * share * (3 - 2 * share)
    x, y = (round(old + (new - old) * eased) for old, new in zip(start[:2], end[:2], strict=True))
    return replace(scene, lifted=(card, end._replace(x=x, y=y)), ending=None)
