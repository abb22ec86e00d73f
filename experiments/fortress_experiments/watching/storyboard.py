"""An episode as a scene for each position, with the solver's remarks."""

from dataclasses import dataclass, replace

from fortress_env.render.layout import top_spot
from fortress_env.render.motion import sliding
from fortress_env.render.scene import Scene, move_between, title_of
from fortress_env.render.theme import Tone
from fortress_env.solver import Verdict
from fortress_experiments.watching.recording import Recording
from fortress_experiments.watching.review import Review

VERDICT_WORDS = {
    Verdict.WINNABLE: ("Can still be won", Tone.GOOD),
    Verdict.UNWINNABLE: ("Cannot be won", Tone.BAD),
    Verdict.UNKNOWN: ("The solver cannot tell", Tone.PLAIN),
}


@dataclass(frozen=True)
class Storyboard:
    recording: Recording
    review: Review
    scenes: list[Scene]

    @property
    def last(self) -> int:
        return len(self.scenes) - 1

    def arriving(self, step: int, share: float) -> Scene:
        """The scene of `step`, with its card still on the way if `share` is below 1."""
        scene = self.scenes[step]
        if scene.move is None or scene.move.source is None:
            return scene
        return sliding(scene, top_spot(self.scenes[step - 1].position, scene.move.source), share)


def storyboard(recording: Recording, review: Review, shared: int = 0) -> Storyboard:
    """The solver's line begins with `shared` moves that are not its own."""
    positions, losing_move = recording.positions, review.losing_move
    title = f"{title_of(recording.start.game, recording.deal)} · {recording.player}"
    scenes = []
    for step, (position, verdict) in enumerate(zip(positions, review.verdicts, strict=True)):
        move = move_between(positions[step - 1], recording.actions[step - 1], position) if step else None
        status, tone = VERDICT_WORDS[verdict]
        scene = Scene(
            position,
            title,
            count=f"move {step} of {len(recording.actions)}",
            caption=move.words if move else "The start",
            status=status,
            status_tone=tone,
            move=move,
        )
        if move and move.illegal:
            scene = replace(scene, caption_tone=Tone.BAD)
        if 0 < step <= shared:
            scene = replace(scene, caption=f"{scene.caption} (as played)")
        if step == losing_move:
            scene = replace(
                scene,
                caption=f"{scene.caption}: this lost the game",
                caption_tone=Tone.BAD,
                move_tone=Tone.BAD,
            )
        elif losing_move and step > losing_move:
            scene = replace(scene, status=f"Lost at move {losing_move}")
        scenes.append(scene)
    scenes[-1] = replace(scenes[-1], ending=recording.ending)
    return Storyboard(recording, review, scenes)
