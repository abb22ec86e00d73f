"""The controls of a replay, the same in a window and in a terminal."""

from fortress_experiments.screens.button_window import Button
from fortress_experiments.watching.playback import Playback


def controls(playback: Playback) -> list[Button]:
    begun, unfinished = playback.step > 0, playback.step < playback.story.last
    buttons = [
        Button("Start", ("home",), playback.to_start, begun),
        Button("Back", ("left",), playback.back, begun, repeats=True),
        Button("Pause" if playback.playing else "Play", ("space",), playback.toggle),
        Button("Forward", ("right",), playback.forward, unfinished, repeats=True),
        Button("End", ("end",), playback.to_end, unfinished),
        Button("Slower", ("down", "-"), playback.slower),
        Button("Faster", ("up", "+", "="), playback.faster),
    ]
    if playback.played.review.losing_move:
        buttons.append(Button("Losing move", ("l",), playback.to_losing_move))
    if playback.rescue:
        label = "Solver's line" if playback.story is playback.played else "As played"
        buttons.append(Button(label, ("s",), playback.switch_line))
    return buttons
