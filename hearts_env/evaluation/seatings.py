"""The seatings in which a deal is played. A seating is the bit set of A's seats."""

from collections.abc import Iterable

from hearts_env.errors import HeartsError, as_integer, one_of, shown
from hearts_env.rules import Rules

OWN, STRANGER = PARTNERS = ("own", "stranger")


def partners_for(partners: str, rules: Rules) -> str | None:
    """Whom A has for a partner: one of PARTNERS, or None without teams."""
    partners = one_of("partners", partners, PARTNERS)
    if partners == STRANGER and not rules.teams:
        raise HeartsError("partners: 'stranger' needs rules with teams, such as partnership.")
    return partners if rules.teams else None


def with_partners(seating: int, rules: Rules) -> int:
    """The seats that score with A's: these, and under teams the opposite ones."""
    return (seating | seating << rules.sides | seating >> rules.sides) & 2**rules.players - 1


def seating_name(by_seat: Iterable[int]) -> str:
    """Which entrant has each seat, from seat 0, as in "ABAB"."""
    return "".join("ABCDEF"[entrant] for entrant in by_seat)


def seats_setting(seats: int | str) -> int | str:
    """`seats` as typed or as a number, in the form that a result gives it."""
    word = str(seats if isinstance(seats, str) else as_integer(seats)).strip().lower()
    return int(word) if word.isdecimal() and len(word) < 20 else word


def seatings_for(seats: int | str, rules: Rules, partners: str | None) -> list[int]:
    """Every seating with that many `seats`, or `"all"`, that leaves B a whole side of its own."""
    everyone, scoring_per_seat = 2**rules.players - 1, 2 if partners == STRANGER else 1
    possible = [
        seating
        for seating in range(1, everyone)
        if (side := with_partners(seating, rules)) != everyone
        and side.bit_count() == scoring_per_seat * seating.bit_count()
    ]
    wanted = seats_setting(seats)
    if chosen := [seating for seating in possible if wanted in ("all", seating.bit_count())]:
        return chosen
    counts = " or ".join(map(str, sorted({seating.bit_count() for seating in possible})))
    reason = {
        OWN: " Under teams each policy holds whole pairs. To pair A with B instead, give "
        "--partners stranger, or in Python partners='stranger'.",
        STRANGER: " Each of A's seats has B for a partner, and B needs a pair of its own.",
    }.get(partners or "", "")
    raise HeartsError(f"seats must be 'all' or {counts}, not {shown(seats)}.{reason}")
