import json

import pytest

from hearts_env import Game
from hearts_env.cards import ACTION_NAMES, set_names
from hearts_env.playing.company import LEVELS
from hearts_env.playing.timeline import moments_by_deal
from hearts_env.records import load_records
from hearts_env.web.page import table_page
from hearts_env.web.server import create_app, listen
from tests.playing.games import cards_known, cards_named, moon_game, session_for
from tests.support import random_rules


def send_any_move(client, session, version):
    legal = session.game.legal_actions
    unpassable = [card for card in session.game.hand(0) if card not in legal]
    actions = [ACTION_NAMES[action] for action in (legal + unpassable)[: session.actions_due]]
    return client.post("/api/move", json={"version": version, "actions": actions}).json


@pytest.fixture
def client(tmp_path):
    return create_app(session_for(moon_game(), tmp_path)).test_client()


@pytest.mark.parametrize(
    "rules", ["standard", "omnibus", *map(random_rules, range(8))], ids=range(10)
)
def test_no_response_holds_a_hidden_card(rules, tmp_path):
    session = session_for(Game(rules, max_deals=2, seed=1), tmp_path)
    client = create_app(session).test_client()
    assert client.get("/").text == table_page()
    while not session.game.over:
        known, state = cards_known(session.game.state, 0), client.get("/api/state").json
        version = {"version": state["version"]}
        hint = client.post("/api/hint", json=version).json
        refusal = client.post("/api/move", json=version | {"actions": ["add"] * state["due"] * 2})
        assert set(state["scenes"][0]["seats"][0]["hand"]) <= cards_named(state)
        assert cards_named([state, hint, refusal.json]) <= known

        shuffles = len(session.game.history)
        answer = send_any_move(client, session, state["version"])
        # A reply can run on into later deals. Each scene may name only its own deal's known cards.
        ends = [moments[-1].states[0] for moments in moments_by_deal(session.record())]
        for scene in answer.pop("scenes"):
            same_deal = [
                end
                for end, (scored, _) in list(zip(ends, session.record().places(), strict=True))[
                    shuffles - 1 :
                ]
                if scored + 1 == scene["deal"]
            ]
            assert any(cards_named(scene) <= cards_known(end, 0) for end in same_deal)
            assert all(seat["hand"] is seat["passed"] is None for seat in scene["seats"][1:])
        assert cards_named(answer) <= cards_known(session.game.state, 0)


def test_a_review_tells_nothing_of_the_deal_in_play(tmp_path):
    session = session_for(Game(seed=1), tmp_path)
    client = create_app(session).test_client()
    assert client.post("/api/review", json={}).status_code == 409
    state = client.get("/api/state").json
    while not state["sheet"]:
        state = send_any_move(client, session, state["version"])
    review = client.post("/api/review", json={}).json
    steps = review["steps"]
    assert (len(review["accounts"]), review["ending"]) == (1, None)
    assert {step["scene"]["deal"] for step in steps} == {1}
    assert cards_named(steps[0]) == set(set_names(session.game.history[0].hands[0]))
    assert client.post("/api/review", json={"deal": 2}).status_code == 400


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "localhost.elsewhere.example:80"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
    ids=str,
)
def test_a_foreign_host_or_origin_is_refused(client, headers):
    before = client.get("/api/state").json
    move = {"version": before["version"], "actions": ["2C"]}
    assert client.get("/api/state", headers=headers).status_code == 403
    assert client.post("/api/move", json=move, headers=headers).status_code == 403
    assert client.get("/api/state").json == before
    assert (
        client.post("/api/move", json=move, headers={"Origin": "http://localhost"}).status_code
        == 200
    )


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        ({"version": "earlier"}, 409, "has changed"),
        ({"version": None}, 400, "version"),
        ({"actions": "2C"}, 400, "a list"),
        ({"actions": []}, 400, "a list"),
        ({"actions": [None]}, 400, "not a card"),
        ({"actions": [0.0]}, 400, "not a card"),
        ({"actions": [["2C"]]}, 400, "not a card"),
        ({"actions": ["2C", "3C"]}, 400, "Choose one move, not 2"),
        ({"actions": ["3C"]}, 400, "You cannot play 3♣: 2♣ leads the first trick."),
        ({"actions": ["add"]}, 400, "Choose a card."),
        ({"actions": ["2C"] * 999}, 413, "limit"),
    ],
)
def test_a_bad_move_is_explained_and_changes_nothing(client, change, status, message):
    before = client.get("/api/state").json
    move = {"version": before["version"], "actions": ["2C"]}
    response = client.post("/api/move", json=move | change)
    assert response.status_code == status and message in response.json["error"]
    assert client.get("/api/state").json == before


@pytest.mark.parametrize("body", ["", "{", "[]", "[" * 1000, b"\xff"], ids=range(5))
def test_a_body_that_is_no_json_object_is_refused(client, body):
    response = client.post("/api/move", data=body, content_type="application/json")
    assert response.status_code == 400 and "JSON object" in response.json["error"]


def test_a_move_is_taken_only_as_json_and_only_once(client):
    move = {"version": client.get("/api/state").json["version"], "actions": ["2C"]}
    assert client.post("/api/move", data=json.dumps(move)).status_code == 400
    assert [client.post("/api/move", json=move).status_code for _ in range(2)] == [200, 409]


def test_every_variant_starts_at_every_level_offered_and_the_old_match_is_kept(client, tmp_path):
    old, choices = load_records(tmp_path / "game.json"), client.get("/api/choices").json
    state = client.get("/api/state").json
    for variant in choices["variants"]:
        for level, _ in choices["levels"]:
            asked = {"version": state["version"], "variant": variant["value"], "level": level}
            state = client.post("/api/next_match", json=asked).json
            assert state["rules"]["name"] == variant["name"]
            assert set(load_records(tmp_path / state["record"])[0].names[1:]) == {LEVELS[level]}
    assert len(choices["variants"]) > 5 and load_records(tmp_path / "game.json") == old


@pytest.mark.parametrize("field", ["level", "variant"])
@pytest.mark.parametrize(
    "value", ["random", "cmd:true", "os:getcwd", ".", ["casual"], {"deals": 1}, 1]
)
def test_the_page_can_name_no_policy_path_or_program(client, tmp_path, field, value):
    before = client.get("/api/state").json
    response = client.post("/api/next_match", json={"version": before["version"], field: value})
    assert response.status_code == 400 and "is not known" in response.json["error"]
    assert client.get("/api/state").json == before and len(list(tmp_path.iterdir())) == 1


def test_the_server_listens_on_loopback_only():
    with listen() as listener:
        assert listener.getsockname()[0] == "127.0.0.1"
