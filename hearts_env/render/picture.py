"""Scenes as pixels. Seat 0 is always at the bottom, so a film stays still as the viewer changes."""

import functools
import math
from collections.abc import Sequence

import numpy as np
import pygame

from hearts_env.render.scene import Scene, Seat, counted
from hearts_env.render.sprites import GOLD, INK, WHITE, Colour, card_sprite, lettering

WIDTH, HEIGHT = 1024, 640
"""Multiples of 16, which video codecs take without rescaling."""

_FELT, _PLATE, _PALE = (24, 100, 70), (12, 54, 40), (184, 214, 198)
_MIDDLE = (WIDTH // 2, 322)
_FAN_WIDTH, _HAND_CARD, _TRICK_CARD = 328, 50, 60
_LEFT, _RIGHT = 184, WIDTH - 184
_BOTTOM, _TOP = (WIDTH // 2, 492), (WIDTH // 2, 28)
# The top centre of each seat's place, clockwise.
_PLACES = {
    3: [_BOTTOM, (_LEFT, 170), (_RIGHT, 170)],
    4: [_BOTTOM, (_LEFT, 260), _TOP, (_RIGHT, 260)],
    5: [_BOTTOM, (_LEFT, 330), (_LEFT, 130), (_RIGHT, 130), (_RIGHT, 330)],
    6: [_BOTTOM, (_LEFT, 350), (_LEFT, 170), _TOP, (_RIGHT, 170), (_RIGHT, 350)],
}


def pixels(scene: Scene) -> np.ndarray:
    """uint8 [HEIGHT, WIDTH, 3]."""
    data = bytearray(pygame.image.tobytes(_paint(scene), "RGB"))
    return np.frombuffer(data, np.uint8).reshape(HEIGHT, WIDTH, 3)


def show(scene: Scene) -> bool:
    """Draw in the window, opening it if need be. False if the person has closed it."""
    pygame.display.init()
    window = pygame.display.get_surface()
    if window is None:
        pygame.display.set_caption("Hearts")
        window = pygame.display.set_mode((WIDTH, HEIGHT))
    window.blit(_paint(scene), (0, 0))
    pygame.display.flip()
    return not any(event.type == pygame.QUIT for event in pygame.event.get())


def close_window() -> None:
    pygame.display.quit()


@functools.cache
def _felt() -> pygame.Surface:
    x, y = np.ogrid[-1 : 1 : WIDTH * 1j, -1 : 1 : HEIGHT * 1j]
    light = 1.15 - 0.28 * (x**2 + y**2)
    felt = pygame.Surface((WIDTH, HEIGHT), depth=32)
    pygame.surfarray.blit_array(felt, (light[..., None] * _FELT).astype(np.uint8))
    return felt


def _paint(scene: Scene) -> pygame.Surface:
    table = _felt().copy()
    _write_corner(table, scene.heading.split(" · "), "bottomleft", 20)
    if scene.seats[0].partner is not None:
        _write_corner(table, ["Partners", *scene.sides], "bottomright", WIDTH - 20)
    _write(table, scene.status, 26, GOLD, bottomleft=(20, HEIGHT - 6))
    for number, place in enumerate(_PLACES[len(scene.seats)]):
        _paint_seat(table, scene, number, *place)
    _paint_trick(table, scene)
    return table


def _write(
    table: pygame.Surface, text: str, size: int, colour: Colour, **anchor: tuple[int, int]
) -> None:
    words = lettering(text, size, colour)
    table.blit(words, words.get_rect(**anchor))


def _write_corner(table: pygame.Surface, lines: list[str], anchor: str, x: int) -> None:
    for line, text in enumerate(lines):
        size, colour = (24, _PALE) if line else (30, WHITE)
        _write(table, text, size, colour, **{anchor: (x, 42 + 22 * line)})


def _paint_seat(table: pygame.Surface, scene: Scene, number: int, x: int, y: int) -> None:
    seat, active = scene.seats[number], number == scene.turn or number in scene.winners
    plate = pygame.Rect(x - _FAN_WIDTH // 2, y, _FAN_WIDTH, 30)
    pygame.draw.rect(table, GOLD if active else _PLATE, plate, border_radius=15)
    name = seat.name + (" (dealer)" if number == scene.dealer else "")
    _write(table, name, 22, INK if active else WHITE, midleft=(plate.left + 14, plate.centery + 1))
    figures = f"{counted(seat.tricks, 'trick')} · {seat.points:+} · score {seat.score}"
    _write(table, figures, 21, INK if active else _PALE, midright=(plate.right - 14, y + 16))
    legal = scene.legal if number == scene.turn and scene.phase in ("pass", "play") else []
    _paint_hand(table, seat, legal, scene.phase == "pass", x, y + 46)


def _paint_hand(
    table: pygame.Surface, seat: Seat, legal: list[str], passing: bool, x: int, y: int
) -> None:
    """A fan of cards. Those picked to pass stand out at its end, and illegal ones are dimmed."""
    picked = seat.passed if passing and seat.passed else []
    cards: Sequence[str | None] = (
        [None] * seat.card_count if seat.hand is None else seat.hand + picked
    )
    step = min(14 if seat.hand is None else 30, (_FAN_WIDTH - _HAND_CARD) / max(1, len(cards) - 1))
    left = x - (step * (len(cards) - 1) + _HAND_CARD) / 2
    for place, card in enumerate(cards):
        sprite = card_sprite(card, _HAND_CARD, bool(legal) and card not in legal + picked)
        table.blit(sprite, (round(left + place * step), y - 11 * (card in picked)))


def _paint_trick(table: pygame.Surface, scene: Scene) -> None:
    trick = scene.trick or scene.closing_trick
    if trick is None:
        return
    if trick is scene.closing_trick:
        caption = f"In the middle: the last trick of deal {scene.deal - 1}"
        _write(table, caption, 22, _PALE, bottomright=(WIDTH - 20, HEIGHT - 8))
    players = len(scene.seats)
    for seat, card in trick.plays:
        angle, reach = math.tau * seat / players, 40 + 11 * players
        centre = (_MIDDLE[0] - reach * math.sin(angle), _MIDDLE[1] + reach * math.cos(angle))
        sprite = card_sprite(card, _TRICK_CARD)
        place = sprite.get_rect(center=centre)
        if seat == trick.winner:
            pygame.draw.rect(table, GOLD, place.inflate(10, 10), border_radius=10)
        table.blit(sprite, place)
