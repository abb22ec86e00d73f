"""What the page says, at each step, of the moves that the agent weighed."""

from typing import NamedTuple

from fortress_agents.protocol import Candidate
from fortress_experiments.watching.storyboard import Storyboard

_MOST_LISTED = 5


class Choice(NamedTuple):
    title: str
    note: str = ""
    listed: tuple[Candidate, ...] = ()
    made_at: int | None = None  # the step whose board the list is for, if that is not this one


def choice_at(story: Storyboard, step: int) -> Choice:
    """About the next move; but at the losing move, about that one."""
    recording, lost = story.recording, step == story.review.losing_move
    index = step - lost  # of the action in question
    if index in recording.odds:
        made_at = index
    elif index == story.last or recording.actions[index] == recording.start.game.concede:
        return Choice("No more choices", "The agent moves no card from here.")
    elif not recording.plays_out_choices:
        return Choice(f"Move {index + 1}", "The agent gave no probabilities for this move.")
    elif (earlier := max((at for at in recording.odds if at < index), default=None)) is None:
        return Choice(f"Move {index + 1} needs no choice", "Cards that can safely go up do so at once.")
    else:
        made_at = earlier
    odds = recording.odds[made_at]
    listed = tuple(each for place, each in enumerate(odds) if place < _MOST_LISTED or each.taken)
    if made_at == step:
        return Choice("The next move, as the agent sees it", listed=listed)
    if made_at == index:
        return Choice("The losing move, as the agent saw it", "", listed, made_at)
    move = story.scenes[index + 1].move
    assert move
    return Choice(
        f"{'The losing move' if lost else 'The next move'} was chosen with move {made_at + 1}",
        f"Move {index + 1}, {move.words}, is part of the choice taken: "
        "one choice moves a whole run, and then the cards that can safely go up.",
        listed,
        made_at,
    )
