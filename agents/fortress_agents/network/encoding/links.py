"""Which tokens each token listens to."""

from fortress_agents.network.encoding.survey import NO_TOKEN, Survey, next_in_suit, previous_in_suit
from fortress_env.engine.jit import inline
from fortress_env.engine.primitives import signed
from fortress_env.engine.records import Rules, Tableau
from fortress_env.engine.runs import leader

# `PARENTS` are the tokens that it could go on, and `CHILDREN` those that could go on it.
SELF, UNDER, OVER, PILE_TOP, NEXT_IN_SUIT, PREVIOUS_IN_SUIT, PARENTS, CHILDREN, ALL_OVER, ALL_UNDER = range(
    10
)


@inline
def _alone(survey: Survey, card: int) -> int:
    return 0 if survey.token[card] == NO_TOKEN else 1 << signed(card)


@inline
def linked_cards(rules: Rules, tableau: Tableau, survey: Survey, base: int) -> tuple[int, ...]:
    """For each kind of link, a card set with one card of each token that it leads to."""
    top = survey.top[base]
    leading = leader(rules, top, base)
    return (
        1 << base,
        _alone(survey, tableau.under[base]),
        _alone(survey, survey.over[base]),
        _alone(survey, tableau.top[survey.pile[base]]),
        _alone(survey, next_in_suit(max(top, base))),
        _alone(survey, previous_in_suit(min(top, base))),
        rules.onto[leading] & survey.tops & ~(1 << top),
        rules.takes[top] & survey.leaders & ~(1 << leading),
        survey.above[base] & survey.bases,
        survey.below[base] & survey.bases,
    )
