"""Sets of cards as the low 52 bits of an int64 (58 bits for sets of actions).

The primitives are plain Python, for callers outside kernels and for `NUMBA_DISABLE_JIT=1`. Inside a
kernel each becomes one machine instruction.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from hearts_env.cards import ONE_SUIT
from hearts_env.engine.jit import Function, kernel

CardSet = int


def _instruction(emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """Make kernels call `emit(builder, *int64_operands)` in place of the decorated function."""

    def register(function: Function) -> Function:
        arity = function.__code__.co_argcount
        typer = (lambda a: types.int64) if arity == 1 else (lambda a, b: types.int64)
        type_callable(function)(lambda context: typer)

        @lower_builtin(function, *[types.Integer] * arity)
        def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
            typed = zip(operands, signature.args, strict=True)
            return emit(builder, *(context.cast(builder, *pair, types.int64) for pair in typed))

        return function

    return register


_ALLOW_ZERO = ir.IntType(1)(0)  # LLVM's flag "zero is poison", switched off.


@_instruction(lambda builder, card: builder.shl(card.type(1), card))
def bit(card: int) -> CardSet:
    """The set of just `card`."""
    return 1 << int(card)


@_instruction(lambda builder, cards: builder.ctpop(cards))
def count(cards: CardSet) -> int:
    return int(cards).bit_count()


@_instruction(lambda builder, cards: builder.cttz(cards, _ALLOW_ZERO))
def lowest(cards: CardSet) -> int:
    """The lowest id in a set; 64 if it is empty."""
    return (int(cards) & -int(cards)).bit_length() - 1 if cards else 64


@_instruction(lambda builder, cards: builder.sub(cards.type(63), builder.ctlz(cards, _ALLOW_ZERO)))
def highest(cards: CardSet) -> int:
    """The highest id in a set; -1 if it is empty."""
    return int(cards).bit_length() - 1


@_instruction(lambda builder, left, right: builder.mul(left, right))
def wrapping_product(left: int, right: int) -> int:
    return (int(left) * int(right) + 2**63) % 2**64 - 2**63


@_instruction(
    lambda builder, suit: builder.shl(suit.type(ONE_SUIT), builder.mul(suit, suit.type(13)))
)
def suit_cards(suit: int) -> CardSet:
    return ONE_SUIT << 13 * int(suit)


@_instruction(lambda builder, card: builder.udiv(card, card.type(13)))
def suit_of(card: int) -> int:
    return int(card) // 13


@kernel
def prefer(cards: CardSet, otherwise: CardSet) -> CardSet:
    return cards if cards else otherwise


@kernel
def nth_lowest(cards: CardSet, index: int) -> int:
    for _ in range(index):
        cards &= cards - 1
    return lowest(cards)
