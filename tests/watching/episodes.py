"""Episodes with known stories."""

import numpy as np

import fortress_env
from fortress_agents.protocol import GIVE_UP, Candidate

WIN = fortress_env.solve(2).actions
WON_AS_DEALT = 590, "citadel:columns=3,ranks=3"


def _loss():
    """The solver's line for as long as no move loses, then one that does, then one more."""
    for count, position in enumerate(fortress_env.replay(fortress_env.deal(2), WIN)):
        for action in np.flatnonzero(fortress_env.grade_moves([position]).unwinnable[0]).tolist():
            onward = fortress_env.legal_actions(fortress_env.replay(position, [action])[1])[0]
            if count > 1 and onward != position.game.concede:
                return [*WIN[:count], action, onward]


LOSS = _loss()
LOSING_MOVE = len(LOSS) - 1


class Scripted:
    """Plays given actions, and explains every choice but its second."""

    def __init__(self, actions, words="the best move"):
        self.actions, self.words, self.taken = actions, words, 0

    def act(self, observations, masks, episodes):
        self.taken += 1
        return np.array([[*self.actions, GIVE_UP][self.taken - 1]])

    def explain(self, episode):
        return None if self.taken == 2 else [(self.words, 0.75), (f"other {self.taken}", np.float32(0.25))]


class Choosing(Scripted):
    """Like the policy, it makes one choice for several moves. Penalties leave it the last of seven."""

    def __init__(self, actions, chooses_at):
        super().__init__(actions)
        self.chooses_at = chooses_at

    def explain(self, episode):
        if self.taken - 1 not in self.chooses_at:
            return None
        words = "10♥ from column 10 to empty column 10 (a run of 10)"
        passed_over = [Candidate(words, 0.16, penalty=4.0)] * 6
        return [*passed_over, Candidate(f"choice {self.taken}", 0.04, taken=True)]
