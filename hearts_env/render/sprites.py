"""Cards and lettering as pygame surfaces, each drawn once. No image file or system font is used."""

import functools
import math

import pygame

from hearts_env.render.characters import rank_label

Colour = tuple[int, int, int]

WHITE, INK, RED, GOLD = (253, 251, 245), (30, 34, 44), (200, 36, 48), (246, 200, 92)
CARD_SHAPE = 1.4
"""Height over width."""

_OVERSAMPLING = 4  # pygame's filled shapes have hard edges, which scaling down smooths.
_HEART = [
    (
        0.5 + 0.5 * math.sin(t) ** 3,
        0.41
        - (13 * math.cos(t) - 5 * math.cos(2 * t) - 2 * math.cos(3 * t) - math.cos(4 * t)) / 29,
    )
    for t in (math.tau * step / 64 for step in range(64))
]
_STEM = [(0.5, 0.45), (0.56, 0.85), (0.7, 1), (0.3, 1), (0.44, 0.85)]


def _disc(x: float, y: float, radius: float) -> list[tuple[float, float]]:
    angles = (math.tau * step / 32 for step in range(32))
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]


_PIPS = {
    "C": [_disc(0.5, 0.24, 0.24), _disc(0.24, 0.6, 0.24), _disc(0.76, 0.6, 0.24), _STEM],
    "D": [[(0.5, 0), (0.9, 0.5), (0.5, 1), (0.1, 0.5)]],
    "H": [_HEART],
    "S": [[(x, 0.84 * (1 - y)) for x, y in _HEART], _STEM],
}


@functools.lru_cache(maxsize=1024)
def lettering(text: str, size: int, colour: Colour) -> pygame.Surface:
    pygame.font.init()  # A font is not kept, because anyone's `pygame.quit()` would spoil it.
    return pygame.font.Font(None, size).render(text, True, colour)


def _pip(card: pygame.Surface, suit: str, colour: Colour, x: float, y: float, size: float) -> None:
    """Draw a suit's sign. Lengths are in card widths."""
    unit = card.get_width()
    for shape in _PIPS[suit]:
        corners = [((x + across * size) * unit, (y + down * size) * unit) for across, down in shape]
        pygame.draw.polygon(card, colour, corners)


@functools.lru_cache(maxsize=512)
def card_sprite(name: str | None, width: int, dimmed: bool = False) -> pygame.Surface:
    """A card's face, or its back for None."""
    size, unit = (width, round(width * CARD_SHAPE)), width * _OVERSAMPLING
    card = pygame.Surface((unit, size[1] * _OVERSAMPLING), pygame.SRCALPHA)
    outline, radius = card.get_rect(), unit // 10
    pygame.draw.rect(card, WHITE, outline, border_radius=radius)
    pygame.draw.rect(card, (120, 124, 130), outline, _OVERSAMPLING, border_radius=radius)
    if name is None:
        panel = outline.inflate(-unit // 7, -unit // 7)
        pygame.draw.rect(card, (142, 36, 52), panel, border_radius=radius // 2)
        _pip(card, "H", (190, 84, 96), 0.3, 0.5, 0.4)
    else:
        colour = RED if name[1] in "DH" else INK
        rank = lettering(rank_label(name), unit // 2, colour)
        if rank.get_width() > 0.3 * unit:  # In a fanned hand only this strip shows.
            rank = pygame.transform.smoothscale(rank, (0.3 * unit, rank.get_height()))
        card.blit(rank, rank.get_rect(midtop=(0.185 * unit, 0.07 * unit)))
        _pip(card, name[1], colour, 0.06, 0.43, 0.25)
        _pip(card, name[1], colour, 0.38, 0.76, 0.54)
    if dimmed:
        card.fill((165, 172, 168), special_flags=pygame.BLEND_RGB_MULT)
    return pygame.transform.smoothscale(card, size)
