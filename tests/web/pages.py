"""Working a page as a person does, and reading it."""

import itertools

from hearts_env.cards import ACTION_NAMES

# Clicks in quick succession on one spot would be a double click.
_HEIGHTS = itertools.cycle([10, 30])


def settle(page):
    page.wait_for_selector("#table[aria-busy=false], dialog[open]")


def click(page, selector):
    # Near the left edge, as the next card of a fan covers the middle. Dimmed cards take clicks too.
    spot = {"x": 12, "y": next(_HEIGHTS)}
    page.locator(selector).first.click(position=spot, force="illegal" in selector)
    settle(page)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def cards_in(page, selector):
    return page.eval_on_selector_all(selector, "faces => faces.map(face => face.dataset.card)")


def totals(page, sheet="#sheet"):
    return [int(total) for total in page.locator(f"{sheet} tfoot td").all_inner_texts()]


def names(actions):
    return {ACTION_NAMES[action] for action in actions}


def played_badly(session, moves):
    for _ in range(moves):
        session.move(session.game.legal_actions[-session.actions_due :])
    return session
