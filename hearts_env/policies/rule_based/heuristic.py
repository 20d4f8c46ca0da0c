"""`heuristic`: the habits of a decent club player, for any point table, alone or with a partner.

The weights were set by play. Costs are in 26ths of the deck's penalty points, so that they mean the
same under every table.
"""

from hearts_env.cards import MOON_ADD, MOON_SUBTRACT, NAME_PASS_OF_ONE
from hearts_env.engine.bits import CardSet, bit, count, highest, lowest, prefer, suit_cards, suit_of
from hearts_env.engine.jit import kernel
from hearts_env.engine.play import partner_of, points_of
from hearts_env.engine.ranks import above, beneath, catchers_of, unseen
from hearts_env.engine.scoring import deal_points, total_after
from hearts_env.engine.state import (
    ADD_MOON,
    NAMING_PASS,
    NONE,
    PASSING,
    PLAYING,
    PackedRules,
    Public,
)
from hearts_env.policies.rule_based.shooter import is_shooting, shooting_action, weakest
from hearts_env.policies.rule_based.table_reading import (
    dearest,
    discard_risk,
    moon_threat,
    partner_is_winning,
)
from hearts_env.rules import MAX_PASS

_HONOURS = sum(0b111 << 13 * suit + 10 for suit in range(4))
"""The queen, king and ace of every suit."""


@kernel
def heuristic_action(
    public: Public, rules: PackedRules, seat: int, hand: CardSet, legal: CardSet
) -> int:
    """The move of `seat`, numbered as in `public`. Search calls this without making a view."""
    if not legal & legal - 1:
        return lowest(legal)
    if is_shooting(public, rules, seat, hand, False):
        return shooting_action(public, rules, seat, hand, legal)
    if public.phase == PLAYING:
        if public.trick_size == 0:
            return _lead(public, rules, seat, hand, legal)
        if legal & suit_cards(suit_of(public.best_card)):
            return _follow(public, rules, seat, hand, legal)
        return _discard(public, rules, seat, hand, legal)
    if public.phase == PASSING:
        return _pass(public, rules, hand, legal)
    if public.phase == NAMING_PASS:
        named = NAME_PASS_OF_ONE - 1 + min(max(count(hand & _HONOURS), 1), MAX_PASS)
        return lowest(prefer(bit(named) & legal, legal))  # A caller may have narrowed the mask.
    return _choose_moon(public, rules, seat)


@kernel
def _choose_moon(public: Public, rules: PackedRules, seat: int) -> int:
    """Both gain the same on the others. Adding hastens the end, which suits only the leader."""
    own = _total_if_added(public, rules, seat, seat)
    for other in range(rules.sides):
        if other != seat % rules.sides and _total_if_added(public, rules, other, seat) <= own:
            return MOON_SUBTRACT
    return MOON_ADD


@kernel
def _total_if_added(public: Public, rules: PackedRules, seat: int, shooter: int) -> int:
    points = deal_points(public, rules, seat, shooter, ADD_MOON)
    return total_after(public.scores[seat], points, rules)


@kernel
def _pass(public: Public, rules: PackedRules, hand: CardSet, legal: CardSet) -> int:
    """Ill-guarded queens and their catchers go first, then the tops of short or high suits."""
    queens = rules.queens
    exposed = queens | catchers_of(queens)
    spare = prefer(legal & ~rules.bonus_cards & ~catchers_of(rules.bonus_cards), legal)
    picks_left = public.pass_count - (rules.hand_size - count(hand))
    best, most = NONE, -1e9
    for suit in range(4):
        mine = spare & suit_cards(suit)
        if not mine:
            continue
        card, length = highest(mine), count(hand & suit_cards(suit))
        if mine & exposed:
            card = dearest(mine & exposed, rules)
            guards = count(mine & ~exposed)
            danger = 50.0 if guards * rules.players < 18 else 1.0
        elif queens & suit_cards(suit):
            danger = -20.0  # These guard against a queen that may be passed in.
        else:
            danger = card - 13 * suit + 0.8 * (lowest(mine) - 13 * suit) - length
            danger += 3.0 * (length <= picks_left) + (rules.points[card] > 0)
        if danger > most:
            best, most = card, danger
    return best


@kernel
def _lead(public: Public, rules: PackedRules, seat: int, hand: CardSet, legal: CardSet) -> int:
    """The suit that risks least, with a liking for short suits and for smoking out a queen."""
    out = unseen(public, rules, hand)
    queens = rules.queens & (hand | out)
    exposed = queens & hand | catchers_of(queens & out)
    wanted = rules.bonus_cards & ~public.played
    kept = wanted | catchers_of(wanted & out)
    threatened = moon_threat(public, rules, seat)[1] > 0.4
    unit = 26 / rules.penalty_total
    queen_cost = points_of(queens & out, rules) * unit
    discard_cost = 0.33 * queen_cost + (1.5 if out & rules.penalty_cards else 0)
    points_left = rules.penalty_cards & ~public.played
    partner_voids = public.voids[partner_of(seat, rules)] if rules.teams else 0
    best, least = NONE, 1e9
    for suit in range(4):
        mine, rivals = legal & suit_cards(suit), out & suit_cards(suit)
        if not mine:
            continue
        risk = discard_risk(public, rules, seat, rivals) if rivals else 1
        top, card = highest(mine), lowest(prefer(mine & ~queens & ~wanted, mine))
        if threatened and bit(top) & rules.penalty_cards & ~queens and not rivals & above(top):
            return top
        if mine & wanted and not rivals & above(highest(mine & wanted)):
            card = highest(mine & wanted)
        lower, higher = count(rivals & beneath(card)), count(rivals & above(card))
        winning = lower * lower / (lower * lower + 5.1 * higher) if higher else 1
        stake = risk * discard_cost + rules.points[card] * unit + 0.18
        if rivals & beneath(card) & queens:
            stake += queen_cost
        elif lower:
            each = rules.points[highest(rivals & beneath(card))] * unit
            stake += 0.39 * each * min(lower, rules.players - 1)
        cost = winning * stake + 0.26 * count(mine)
        if mine & exposed:
            cost += 2.0  # Every lead of this suit spends a guard.
        elif rivals & queens:
            cost -= 1.5
            card = highest(prefer(mine & ~kept, mine))
        elif risk * discard_cost < 0.5 and not (mine | rivals) & rules.penalty_cards:
            card = card if bit(card) & wanted else highest(prefer(mine & ~kept, bit(card)))
        if bit(card) & wanted and higher:
            cost -= rules.points[card] * unit
        if not rivals and points_left and not bit(card) & wanted:
            cost += 14.0  # It takes whatever the others care to discard, and keeps the lead.
        if partner_voids & rivals:
            cost -= 3.0 * (1 - winning)  # The partner can discard on an opponent's trick.
        if cost < least:
            best, least = card, cost
    return best


@kernel
def _follow(public: Public, rules: PackedRules, seat: int, hand: CardSet, legal: CardSet) -> int:
    """Duck, unless the trick is free, holds a bonus or stops a moon."""
    out = unseen(public, rules, hand)
    rivals = out & suit_cards(suit_of(public.best_card))
    queens = rules.queens & (legal | out | public.trick)
    last = public.trick_size == rules.players - 1
    if partner_is_winning(public, rules, seat):
        legal = prefer(legal & ~queens, legal)
        if last:
            return _shed(legal, rules)
    under = legal & beneath(public.best_card)
    over = legal ^ under
    if under & queens:
        return dearest(under & queens, rules)
    wanted = rules.bonus_cards & (hand | out)
    kept = wanted | catchers_of(wanted & out)
    threat, progress = moon_threat(public, rules, seat)
    if not over:
        if progress > 0.3 and _may_win(public, rules, threat):
            kept |= bit(highest(legal))
        return highest(prefer(under & ~kept, prefer(under & ~wanted, under)))

    harmless = over & ~queens & ~(0 if last else catchers_of(queens & rivals))
    if harmless:
        top, stake = highest(harmless), points_of(public.trick, rules)
        if last or (public.tricks_played == 0 and not rules.first_trick_points):
            safe = True
        else:
            risk = discard_risk(public, rules, seat, rivals) if rivals else 1
            safe = risk < (0.17 if queens & out else 0.3) or not out & rules.penalty_cards
        if safe or not queens & out:
            prize = highest(harmless & wanted)
            holds = prize != NONE and (last or not rivals & above(prize))
            if holds and stake + rules.points[prize] < 0:
                return prize
            if stake + rules.points[top] < 0 and not bit(top) & wanted:
                return top
        # Taking a queen costs more than the moon that it would stop.
        if progress > 0.42 and not public.trick & queens and _may_win(public, rules, threat):
            return top
        free = harmless & ~kept & ~rules.penalty_cards
        if free and safe and stake <= 0 and (last or not rivals & rules.penalty_cards & ~queens):
            return highest(free)
    if under & ~wanted:
        return highest(prefer(under & ~kept, under & ~wanted))
    choice = prefer(harmless & ~wanted, prefer(legal & ~queens, legal))
    if last or not rivals & above(lowest(choice)):
        return _shed(choice, rules)
    return lowest(choice)


@kernel
def _shed(cards: CardSet, rules: PackedRules) -> int:
    """For a trick that is ours whatever is played: the most dangerous card that costs least."""
    cheap = cards & ~rules.penalty_cards
    return highest(cheap) if cheap else dearest(cards, rules, -1)


@kernel
def _may_win(public: Public, rules: PackedRules, other: int) -> bool:
    """Whether that seat or its partner is winning the open trick, or has yet to play to it."""
    partner = partner_of(other, rules)
    waiting = not (
        public.played_by[other] & public.trick and public.played_by[partner] & public.trick
    )
    return waiting or public.best_seat == other or public.best_seat == partner


@kernel
def _discard(public: Public, rules: PackedRules, seat: int, hand: CardSet, legal: CardSet) -> int:
    """Queens, then their catchers, then the top of the most dangerous suit."""
    out = unseen(public, rules, hand)
    queens = rules.queens & (hand | out)
    ours = partner_is_winning(public, rules, seat)
    if ours:
        legal = prefer(legal & ~queens, legal)
    if legal & queens:
        return dearest(legal & queens, rules, -1 if ours else 1)
    wanted = rules.bonus_cards & (hand | out)
    spare = prefer(legal & ~wanted & ~catchers_of(wanted & out), prefer(legal & ~wanted, legal))
    threat, progress = moon_threat(public, rules, seat)
    if progress > 0.55 and spare & rules.penalty_cards and not rules.teams:
        stopper = bit(highest(spare & rules.penalty_cards))
        if not _may_win(public, rules, threat):
            return highest(prefer(spare & rules.penalty_cards & ~stopper, stopper))
        spare = prefer(spare & ~rules.penalty_cards, prefer(spare & ~stopper, spare))
    catchers = spare & catchers_of(queens & out)
    if catchers:
        return highest(catchers)
    if progress > 0.45 and _may_win(public, rules, threat):
        return weakest(spare, out)
    unit = 26 / rules.penalty_total
    # A partner is given a penalty card only as the pair's first, which rules out a moon against it.
    per_point = -5.0 if ours and public.taken[seat] & rules.penalty_cards else 2.2
    best, most = NONE, -1e9
    for suit in range(4):
        mine, rivals = spare & suit_cards(suit), out & suit_cards(suit)
        if not mine:
            continue
        card = highest(mine)
        danger = per_point * rules.points[card] * unit - 0.98 * count(mine)
        if rivals and not rivals & queens:
            beaten = count(rivals & beneath(card)) + 0.59 * count(rivals & beneath(lowest(mine)))
            danger += 6.2 * beaten / (count(rivals) + 1)
        if danger > most:
            best, most = card, danger
    return best
