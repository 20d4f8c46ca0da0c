"""A reviewed decision in words: what was done, what was better, why, and what it cost."""

from hearts_env.analysis import Option
from hearts_env.cards import QUEEN_OF_SPADES
from hearts_env.playing.account import Phrase
from hearts_env.playing.review import Decision
from hearts_env.rules import Rules

CLEAR_GAP = 0.05
"""Two chances that are closer than this are not given as a reason."""
CLEAR_TRICK_GAP = 0.2


def grade(decision: Decision) -> str:
    """`mistake`, `close` where the coach leans another way but cannot be sure, or `best`."""
    if decision.taken.is_mistake:
        return "mistake"
    return "close" if decision.taken.cost >= 0.05 else "best"


def comparison(decision: Decision, name: str) -> Phrase:
    verb = {"pass": "passed", "pass count": "chose", "moon": "chose"}.get(decision.stage, "played")
    done: Phrase = [f"{name} {verb} ", decision.taken.names]
    best = decision.options[0].names
    match grade(decision):
        case "mistake":
            return [*done, ". Better was ", best, "."]
        case "close":
            return [*done, ". It is too close to call against ", best, "."]
    return [*done, ". Nothing was better."]


def reason(decision: Decision, rules: Rules) -> Phrase:
    """For a mistake: the difference from the best move that is worth the most points."""
    taken, best, moon = decision.taken, decision.options[0], rules.penalty_total
    queen = max(rules.points[QUEEN_OF_SPADES], 0)
    if taken.takes_queen - taken.makes_moon <= best.takes_queen - best.makes_moon:
        queen = 0  # Any more queens are part of a moon.
    reasons = [
        (queen, "takes_queen", taken, best, "ends in taking the queen of spades"),
        (moon, "concedes_moon", taken, best, "lets an opponent shoot the moon"),
        (moon, "makes_moon", best, taken, "ends in shooting the moon"),
    ]
    told = [
        (worth * gap, _contrast(figure, more, less, words))
        for worth, figure, more, less, words in reasons
        if worth and (gap := getattr(more, figure) - getattr(less, figure)) >= CLEAR_GAP
    ]
    if told:
        passing: Phrase = ["Passing "] if decision.stage == "pass" else []
        return passing + max(told, key=lambda weighed: weighed[0])[1]
    less, more = sorted((taken, best), key=lambda option: option.takes_trick or 0)
    if (more.takes_trick or 0) - (less.takes_trick or 0) >= CLEAR_TRICK_GAP:
        aim = "better lost" if more is taken else "worth winning"
        return [f"This trick is {aim}: ", *_contrast("takes_trick", more, less, "wins it")]
    later: Phrase = [" the rest of the deal goes better after ", best.names, "."]
    if taken.takes_trick is None:
        return ["No one danger stands out, but", *later]
    return ["Their chances of winning this trick are alike, but", *later]


def _contrast(figure: str, more: Option, less: Option, words: str) -> Phrase:
    often, seldom = (f"{getattr(option, figure):.0%}" for option in (more, less))
    against = f" {words} {often} of the time, against {seldom} with "
    return [more.names, against, less.names, "."]


def price(decision: Decision) -> str:
    taken, best = decision.taken, decision.options[0]
    cost = f"It costs {taken.cost:.1f} points on average, give or take {taken.cost_ci95:.1f}"
    if taken.win_chance is None or f"{taken.win_chance:.0%}" == f"{best.win_chance:.0%}":
        return f"{cost}."
    return f"{cost}. Chance to win the match: {taken.win_chance:.0%}, not {best.win_chance:.0%}."
