import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearts_env import HeartsError, card_name, parse_card, parse_cards
from hearts_env.cards import from_set, parse_action, parse_hands, to_set
from tests.strategies import card_like_text, json_values


def test_an_id_is_13_times_the_suit_plus_the_rank():
    assert [parse_card(name) for name in ("2C", "AC", "2D", "TH", "QS")] == [0, 12, 13, 34, 49]
    assert [parse_card(card_name(card)) for card in range(52)] == list(range(52))


@pytest.mark.parametrize("typed", ["qs", "SQ", " Qs\r\n", "Q♠", "Q♠\ufe0f", "♤q", np.int8(49)])
def test_the_queen_is_read_however_it_is_typed(typed):
    assert parse_card(typed) == 49


@pytest.mark.parametrize("typed", ["10h", "H10", "th", "10♥\ufe0f"])
def test_a_ten_is_t_or_10(typed):
    assert card_name(parse_card(typed)) == "TH"


@pytest.mark.parametrize("typed", ["", "Q", "1H", "QX", "QSS", "49", 52, -1, 4.0, True, None])
def test_what_is_no_card_is_refused(typed):
    with pytest.raises(HeartsError, match="is not a card"):
        parse_card(typed)


@pytest.mark.parametrize("typed", ["QS, 10h;2c", ["qs", 34, "C2"], "Q.T..2", "q.10.-.2"])
def test_hands_are_lists_text_or_pbn(typed):
    assert parse_cards(typed) == [49, 34, 0]


@pytest.mark.parametrize(
    "typed",
    [
        "♠AQ10 ♥Q8 ♦ ♣K5",
        "♠\ufe0f A Q 10\n♥\ufe0f Q 8\n♦ —\n♣ K 5",
        "♠AQT♥Q8♣K5",
        "S:AQT, H:Q8, D:-, C:K5",
        "Spades: A, Q, 10; Hearts: Q, 8; Clubs: K, 5",
        "AQ10♠ Q8♥ K5♣",
        "aqts q8h k5c",
        "AsQsTsQh8hKc5c",
    ],
)
def test_ranks_may_share_their_suit(typed):
    assert parse_cards(typed) == parse_cards("AS QS TS QH 8H KC 5C")


@pytest.mark.parametrize(
    "typed", ["♠AQ 2C ♦5", "AQ♠ 5 H3D", "2C 3 4D", "AQ73 Q84 J93 K52", "♠", "♠A1"]
)
def test_a_rank_whose_suit_is_in_doubt_is_refused(typed):
    with pytest.raises(HeartsError, match="is not a card"):
        parse_cards(typed)


def test_a_card_given_twice_is_refused():
    with pytest.raises(HeartsError, match="QS is given twice"):
        parse_cards("QS sq")


def test_a_pbn_deal_starts_at_the_seat_that_it_names():
    assert parse_hands("E:A... .A.. ..A. ...A") == [[12], [51], [38], [25]]


def test_the_other_actions_have_names():
    assert [parse_action(name) for name in ("Add", "subtract", "1", "4")] == [52, 53, 54, 57]


@given(st.sets(st.integers(0, 57)))
def test_bit_sets_round_trip(members):
    assert from_set(to_set(members)) == sorted(members)


@pytest.mark.parametrize("parse", [parse_card, parse_action, parse_cards, parse_hands])
@given(value=card_like_text | json_values)
def test_malformed_cards_raise_only_hearts_errors(parse, value):
    with contextlib.suppress(HeartsError):
        assert all(0 <= card < 58 for card in flat(parse(value)))


def flat(parsed):
    return (
        [card for part in parsed for card in flat(part)] if isinstance(parsed, list) else [parsed]
    )


def test_arrays_and_their_scalars_are_read_as_lists_and_numbers():
    assert parse_hands(np.array([[0, 49], [1, 2]], np.int8)) == [[0, 49], [1, 2]]
    assert parse_cards(np.array(["QS", "2c"])) == parse_cards(np.array("QS 2c")) == [49, 0]
    assert parse_action(np.array("add")) == 52 and parse_card(np.array(49)) == 49
    for bad in (np.array(49), np.ones(52, bool), np.array([1.0])):
        with pytest.raises(HeartsError):
            parse_cards(bad)
