"""Who a person plays against, and who coaches them."""

import contextlib
import functools
from collections.abc import Sequence
from typing import Any

from hearts_env.errors import HeartsError, check_seed
from hearts_env.playing.review import Reviewer
from hearts_env.policies.base import Policy
from hearts_env.policies.loading import load_policy, policy_name
from hearts_env.records import Sitting
from hearts_env.rules import Rules

LEVELS = {
    "beginner": "random",
    "casual": "heuristic",
    "strong": "search",
    "expert": "champion",
    "master": "champion+search",
}
"""The policy behind each word for the opponents' strength, weakest first."""


@functools.lru_cache(maxsize=32)
def has_champion(rules: Rules) -> bool:
    try:
        load_policy("champion", rules).close()
    except HeartsError:
        return False
    return True


def levels_for(rules: Rules) -> list[str]:
    return [word for word, name in LEVELS.items() if "champion" not in name or has_champion(rules)]


class Lineup:
    """The loaded policies of one match, until it is closed.

    `opponents` is one policy, or one per other seat. They and the coach are by default the
    champion. Without one for the rules, `search` plays, and the heuristic's analysis coaches.
    """

    def __init__(
        self, rules: Rules, name: str, opponents: Sequence[Any] | None, coach: Any, seed: int | None
    ) -> None:
        self._given = opponents, coach
        if opponents is None:
            opponents = ["champion" if has_champion(rules) else "search"]
        if coach is None:
            coach = "champion" if has_champion(rules) else "heuristic"
        others = rules.players - 1
        if len(opponents) not in (1, others):
            raise HeartsError(f"opponents: give one policy or {others}, not {len(opponents)}.")
        seated, seed = list(opponents) * (others // len(opponents)), _checked(seed)
        self.rules = rules
        self.sitting = Sitting(0, (name, *map(policy_name, seated)), policy_name(coach), seed)
        with contextlib.ExitStack() as opened:
            loaded: dict[Any, Policy] = {
                policy: opened.enter_context(load_policy(policy, rules, seed))
                for policy in dict.fromkeys([*seated, coach])
            }
            self.close = opened.pop_all().close
        self.opponents = [loaded[policy] for policy in seated]
        self.coach = Reviewer(loaded[coach], policy_name(coach))

    @property
    def level(self) -> str | None:
        """The word of LEVELS that fits every opponent, if one does."""
        names = set(self.sitting.names[1:])
        return next((word for word, name in LEVELS.items() if names == {name}), None)

    @property
    def description(self) -> str:
        names = ", ".join(dict.fromkeys(self.sitting.names[1:]))
        opponents = f"{self.level} ({names})" if self.level else names
        stand_in = self._given[0] is None and not has_champion(self.rules)
        why = ", the best there is, as no champion plays these rules" * stand_in
        return f"Opponents: {opponents}{why}. Coach: {self.sitting.coach}."

    def following(self, rules: Rules, opponent: str | None) -> "Lineup":
        """The lineup of a next match: the same, but for `opponent` if that is given."""
        opponents, coach = self._given
        if opponent is not None:
            opponents = [opponent]
        elif opponents is not None and len(set(opponents)) == 1:
            opponents = opponents[:1]
        # A resumed record names the default coach, which may not know other rules.
        coach = None if coach == "champion" else coach
        return Lineup(rules, self.sitting.names[0], opponents, coach, self.sitting.seed)


def _checked(seed: int | None) -> int | None:
    return None if seed is None else check_seed(seed)
