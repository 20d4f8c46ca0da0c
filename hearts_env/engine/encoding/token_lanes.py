"""`encode_tokens` for a CPU's kernels: sixteen cards at a time, with no branch on the view.

Card by card it takes nearly twice as long. A test holds the two to the same result.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from hearts_env.engine.bits import CardSet, count, lowest
from hearts_env.engine.encoding.tokens import TOKEN_COUNT, write_heading
from hearts_env.engine.jit import inline_kernel
from hearts_env.engine.state import PackedRules, View
from hearts_env.rules import MAX_PASS

_intrinsic: Any = intrinsic  # Its stub counts the typing context among the arguments.
_LANES = 16
_EVEN_NIBBLES = 0x0F0F0F0F0F0F0F0F


@inline_kernel
def encode_token_lanes(view: View, rules: PackedRules, out: np.ndarray) -> None:
    """`out` is contiguous. It first lists the cards as bytes, with room to run over their end."""
    public, cards, first = view.public, out.view(np.int8), 4 + 2 * rules.players
    hand, passed = view.hand, view.passed & ~public.played
    _copy_plays(public.plays, cards, first)
    end = _list_cards(cards, first + public.play_count, hand, rules.hand_size)
    end = _list_cards(cards, end, passed, MAX_PASS)

    # The four bits of each card's role, as sets: its seat plus 6 if it moved, or 12, 13 or 14.
    by, moved = public.played_by, view.passed | view.received
    twos, fours, six = by[2] | by[3], by[4] | by[5], moved & public.played
    bit_0 = by[1] | by[3] | by[5] | hand & moved
    bit_1 = twos ^ six | passed
    bit_2 = fours ^ six & ~twos | hand | passed
    bit_3 = six & (twos | fours) | hand | passed
    _widen(out, end, (*_by_nibble(bit_0, bit_2), *_by_nibble(bit_1, bit_3)))
    write_heading(public, rules, out)


@inline_kernel
def _list_cards(cards: np.ndarray, at: int, members: CardSet, most: int) -> int:
    end = at + count(members)
    for place in range(most):
        cards[np.uint64(at + place)] = lowest(members)
        members &= members - 1
    return end


@inline_kernel
def _by_nibble(low: CardSet, high: CardSet) -> tuple[int, int]:
    """Bytes that each hold four cards of both sets: the even fours, and the odd ones."""
    even = low & _EVEN_NIBBLES | (high & _EVEN_NIBBLES) << 4
    return even, low >> 4 & _EVEN_NIBBLES | high & ~_EVEN_NIBBLES


@_intrinsic
def _copy_plays(typing: Any, plays: Any, cards: Any, at: Any) -> Any:
    """Numba's loop would go byte by byte, for fear that the two overlap."""

    def emit(target: Any, builder: Any, signature: Any, operands: Any) -> Any:
        source = target.make_array(plays)(target, builder, operands[0]).data
        row = target.make_array(cards)(target, builder, operands[1]).data
        whole = ir.VectorType(ir.IntType(64), plays.nitems // 8).as_pointer()
        place = builder.bitcast(builder.gep(row, [operands[2]]), whole)
        builder.store(builder.load(builder.bitcast(source, whole), align=1), place, align=1)
        return target.get_dummy_value()

    return types.none(plays, cards, types.int64), emit


@_intrinsic
def _widen(typing: Any, out: Any, end: Any, roles: Any) -> Any:
    """Turn the first `end` bytes of `out` from cards into their tokens, and the rest into 0."""

    def emit(target: Any, builder: Any, signature: Any, operands: Any) -> Any:
        small, middle, wide = (ir.VectorType(ir.IntType(bits), _LANES) for bits in (8, 16, 32))
        row, lane = target.make_array(out)(target, builder, operands[0]).data, ir.IntType(32)

        def part(kind: Any, number: int) -> Any:
            return builder.gep(builder.bitcast(row, kind.as_pointer()), [lane(number)])

        def each(number: int) -> Any:
            return small([number] * _LANES)

        def table(first: int) -> Any:
            words = (builder.extract_value(operands[2], first + odd) for odd in (0, 1))
            halves = (builder.bitcast(word, ir.VectorType(small.element, 8)) for word in words)
            return builder.shuffle_vector(*halves, wide([n // 2 + n % 2 * 8 for n in range(16)]))

        def two_bits(cards: Any, bytes_: Any) -> Any:
            """As bits 0 and 4. LLVM knows this loop as one look-up in a table."""
            places, found = builder.and_(builder.lshr(cards, each(2)), each(15)), small(None)
            for at in map(lane, range(_LANES)):
                byte = builder.extract_element(bytes_, builder.extract_element(places, at))
                found = builder.insert_element(found, byte, at)
            return builder.and_(builder.lshr(found, builder.and_(cards, each(3))), each(0x11))

        count = builder.trunc(operands[1], small.element)
        ends = builder.insert_element(small(None), count, lane(0))
        ends, tables = builder.shuffle_vector(ends, ends, wide(None)), (table(0), table(2))
        listed = [builder.load(part(small, n), align=1) for n in range(TOKEN_COUNT // _LANES)]
        for number, cards in enumerate(listed):
            places = small([number * _LANES + at for at in range(_LANES)])
            # The card -1 is in no set, so its token is 0.
            cards = builder.select(builder.icmp_unsigned("<", places, ends), cards, each(-1))
            even, odd = (two_bits(cards, each_table) for each_table in tables)
            bits = builder.add(even, builder.add(odd, odd))
            role = builder.and_(builder.add(bits, builder.lshr(bits, each(2))), each(15))
            base = builder.mul(builder.zext(role, middle), middle([52] * _LANES))
            tokens = builder.add(base, builder.zext(builder.add(cards, each(1)), middle))
            builder.store(builder.zext(tokens, wide), part(wide, number), align=4)
        return target.get_dummy_value()

    return types.none(out, types.int64, types.UniTuple(types.int64, 4)), emit
