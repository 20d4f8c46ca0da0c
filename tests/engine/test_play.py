import pytest

from hearts_env import Game, IllegalActionError, parse_card
from hearts_env.cards import CARD_NAMES
from tests.support import cards, legal, play, play_randomly, position, small_position

HEARTS_AND_QUEEN = "Q.AKQJT987654..A .2..KQJT98765432 ..AKQJT98765432. AKJT98765432.3.."
ONLY_HEARTS = ".AKQJT9876543..A .2..KQJT98765432 ..AKQJT98765432. AKQJT98765432..."
ONLY_PENALTIES = "...AKQJT98765432 ..AKQJT98765432. Q.AKQJT9876543.. AKJT98765432.2.."
# Seat 0 has every club but two, so each other seat can discard on its leads.
LONG_CLUBS = ".32..AKQJT987652 Q.654.AKQJT9876. AKJT98.987.543.3 765432.AKQJT.2.4"
EVEN = "432.432.432.5432 765.765.8765.876 T98.JT98.JT9.JT9 AKQJ.AKQ.AKQ.AKQ"


def test_the_two_of_clubs_opens_whoever_dealt():
    for dealer in range(4):
        game = position(ONLY_HEARTS, dealer=dealer)
        assert (game.turn, legal(game)) == (1, {"2C"})


def test_the_holder_of_the_two_of_clubs_after_the_pass_leads():
    game = position(EVEN, "2C 3C 4C 5S 6S 7S 8S 9S TS JS QS KS", pass_cycle=(-1,))
    assert (game.turn, legal(game)) == (3, {"2C"})


@pytest.mark.parametrize(("players", "card"), [(3, "2C"), (5, "3C"), (6, "4C")])
def test_the_lowest_club_in_the_deck_opens(players, card):
    assert legal(Game(seed=0, players=players, pass_cycle=(0,))) == {card}


def test_any_club_may_open_if_the_rules_say_so():
    game = position(EVEN, opening="any_club")
    assert (game.turn, legal(game)) == (0, cards("...5432"))


def test_left_of_dealer_opens_with_what_the_other_rules_allow():
    game = position(EVEN, opening="left_of_dealer", dealer=2)
    assert (game.turn, legal(game)) == (3, cards("AKJ..AKQ.AKQ"))


def test_a_seat_must_follow_suit():
    assert legal(position(EVEN, "2C")) == cards("...876")


def test_the_highest_card_of_the_suit_led_wins_and_leads():
    assert position(LONG_CLUBS, "2C AD 3C 4C").turn == 3
    assert position(LONG_CLUBS, "2C AD 3C 4C 2D AC 6D 5D").turn == 1


def test_no_heart_may_be_discarded_on_the_first_trick():
    assert legal(position(HEARTS_AND_QUEEN, "2C 2D")) == cards("AKJT98765432...")


@pytest.mark.parametrize("played", ["2C", "2C 2D", "2C 2D 2S"])
def test_the_first_trick_ban_binds_every_follower(played):
    hands = "...AKQJT98765432 .5432.T98765432. 65432.9876.AKQJ. AKQJT987.AKQJT.."
    game = position(hands, played)
    assert legal(game) == {CARD_NAMES[c] for c in game.hand(game.turn) if c // 13 != 2 and c != 49}


def test_the_first_trick_ban_holds_when_following_suit():
    assert legal(position(EVEN, "2S 5S 8S", opening="left_of_dealer")) == cards("AKJ...")


def test_a_lone_queen_must_follow_suit_on_the_first_trick():
    game = position(HEARTS_AND_QUEEN, "2S", opening="left_of_dealer", dealer=2)
    assert legal(game) == {"QS"}


def test_a_hand_of_penalty_cards_may_play_any_on_the_first_trick():
    assert legal(position(ONLY_PENALTIES, "2C 2D")) == cards("Q.AKQJT9876543..")


def test_first_trick_points_lifts_the_ban():
    assert "3H" in legal(position(HEARTS_AND_QUEEN, "2C 2D", first_trick_points=True))


def test_a_bonus_card_may_be_played_on_the_first_trick():
    assert "JD" in legal(position(HEARTS_AND_QUEEN, "2C", "omnibus"))


def test_with_only_hearts_and_the_queen_the_queen_must_be_led():
    assert legal(position(HEARTS_AND_QUEEN, "2C 2D 2S AC")) == {"QS"}


def test_hearts_instead_of_queen_allows_either():
    game = position(HEARTS_AND_QUEEN, "2C 2D 2S AC", hearts_instead_of_queen=True)
    assert legal(game) == cards("Q.AKQJT987654..")


def test_with_only_hearts_any_may_be_led():
    assert legal(position(ONLY_HEARTS, "2C 2D 2S AC")) == cards(".AKQJT9876543..")


def test_hearts_may_not_be_led_until_broken_but_the_queen_may():
    assert legal(position(EVEN, "2C 6C 9C AC")) == cards("AKQJ..AKQ.KQ")


def test_hearts_may_be_led_at_once_without_must_break_hearts():
    assert "AH" in legal(position(EVEN, "2C 6C 9C AC", must_break_hearts=False))


def test_unbroken_hearts_may_be_discarded():
    assert cards("Q.654..") <= legal(position(LONG_CLUBS, "AC 6D 3C 4C KC", opening="any_club"))


@pytest.mark.parametrize("rank", "23456789TJQKA")
def test_every_heart_breaks_hearts(rank):
    kept = "3" if rank == "2" else "2"
    hearts = "AKQJT98765432".replace(kept, "")
    hands = f".{kept}..AKQJT9876542 2.{hearts}.. ..AKQJT98765432. AKQJT9876543...3"
    game = position(hands, "AC 2S 2D 3C", opening="any_club")
    assert kept + "H" not in legal(game)
    assert kept + "H" in legal(play(game, f"KC {rank}H 3D 3S"))


def test_the_queen_breaks_hearts_only_if_the_rules_say_so():
    moves = "AC 6D 3C 4C KC QS 3D 2D"
    assert "2H" not in legal(position(LONG_CLUBS, moves, opening="any_club"))
    assert "2H" in legal(position(LONG_CLUBS, moves, opening="any_club", queen_breaks_hearts=True))


def test_a_forced_heart_lead_breaks_hearts():
    game = small_position(".543..A .A2..32 ..5432. 5432...", "2C 2D 2S AC 3H AH 3D 3S")
    assert legal(game) == {"2H", "3C"}


def test_a_heart_on_the_first_trick_breaks_hearts():
    hands = ".2..AKQJT9876542 ..AKQJT98765432. Q.AKQJT9876543.. AKJT98765432...3"
    assert "2H" in legal(position(hands, "AC 2D 3H 3C", opening="any_club"))


def test_broken_hearts_do_not_carry_into_the_next_deal():
    game = play_randomly(position(EVEN), steps=52)
    game.set_hands(EVEN)
    assert "AH" not in legal(play(game, "2C 6C 9C AC"))


@pytest.mark.parametrize(
    ("hands", "played", "rules", "card", "reason"),
    [
        (EVEN, "", {}, "3C", "must be led with 2C. Legal: 2C."),
        (EVEN, "", {"opening": "any_club"}, "2D", "must be led with a club"),
        (EVEN, "2C", {}, "5D", "follow suit, and clubs were led. Legal: 6C 7C 8C."),
        (EVEN, "2C", {}, "AC", "not in the hand"),
        (EVEN, "2C 6C 9C AC", {}, "AH", "until they are broken"),
        (HEARTS_AND_QUEEN, "2C 2D", {}, "3H", "on the first trick"),
        (EVEN, "2C", {"pass_cycle": (1,)}, "2C", "already picked"),
        (EVEN, "", {"pass_cycle": (1,)}, "QS", "not in the hand"),
        (EVEN, "", {"pass_cycle": (1,), "pass_count": "dealer"}, "QS", "name how many"),
    ],
)
def test_an_illegal_card_names_its_rule_and_changes_nothing(hands, played, rules, card, reason):
    game = position(hands, played, **rules)
    before = game.states.tobytes()
    with pytest.raises(IllegalActionError, match=reason):
        game.step(parse_card(card))
    assert game.states.tobytes() == before
    assert len(game.history[-1].actions) == len(played.split())
