"""Operations on many lanes at once, in LLVM's terms. They work on any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fortress_env.engine.primitives import BYTE, LANES, PAIRED_LANES, WIDE_LANES, WORD, address_in

TRACED_ROWS = 4  # they stay in registers


def _lanes(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    address = address_in(context, builder, array_type, array, WORD(0), ir.VectorType(BYTE, LANES))
    return builder.load(address, align=1)


def _as_set(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), WORD)


def _indices(lanes: list[int]) -> Any:
    return ir.VectorType(ir.IntType(32), len(lanes))(lanes)


def _repeated(builder: Any, value: Any, count: int = LANES) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, WORD(0))
    return builder.shuffle_vector(first, first, _indices([0] * count))


def _shuffled_bytes(context: Any) -> int:
    """How many bytes the processor looks up in one instruction of x86's, if it has any."""
    _, processor, features = context.codegen().magic_tuple()
    if not features:
        return {"x86-64-v2": LANES, "x86-64-v3": WIDE_LANES, "x86-64-v4": WIDE_LANES}.get(processor, 0)
    return WIDE_LANES if "+avx2" in features else LANES if "+ssse3" in features else 0


def _joined(builder: Any, low: Any, high: Any) -> Any:
    return builder.shuffle_vector(low, high, _indices(list(range(2 * len(low.type)))))


def _among(context: Any, builder: Any, codes: Any, members: Any) -> Any:
    """For each of 16 codes, whether that bit of `members` is set."""
    if not _shuffled_bytes(context):
        words = ir.VectorType(WORD, LANES)
        bits = builder.shl(words([1] * LANES), builder.zext(codes, words))
        return builder.icmp_unsigned("!=", builder.and_(bits, _repeated(builder, members)), words(None))
    # On x86, looking up the byte that holds each bit takes a third of the instructions.
    return _looked_up(builder, "llvm.x86.ssse3.pshuf.b.128", codes, _repeated(builder, members, 2))


def _among_each(context: Any, builder: Any, codes: Any, sets: list[Any]) -> Any:
    """`_among` for two sets side by side, each the first of two words."""
    if _shuffled_bytes(context) == WIDE_LANES:
        return _looked_up(
            builder, "llvm.x86.avx2.pshuf.b", _joined(builder, codes, codes), _joined(builder, *sets)
        )
    firsts = (builder.extract_element(each, WORD(0)) for each in sets)
    return _joined(builder, *(_among(context, builder, codes, each) for each in firsts))


def _looked_up(builder: Any, instruction: str, codes: Any, table: Any) -> Any:
    lanes = codes.type
    look_up = cgutils.get_or_insert_function(builder.module, ir.FunctionType(lanes, [lanes] * 2), instruction)
    held = builder.call(
        look_up, [builder.bitcast(table, lanes), builder.lshr(codes, lanes([3] * len(lanes)))]
    )
    bits = builder.call(look_up, [lanes([1 << lane % 8 for lane in range(len(lanes))]), codes])
    return builder.icmp_unsigned("==", builder.and_(held, bits), bits)


@intrinsic
def lanes_in(typing: Any, codes: Any, members: Any) -> Any:
    """For 16 bytes below 64: the set of `i` such that bit `codes[i]` of `members` is set."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        found = _among(context, builder, _lanes(context, builder, codes, args[0]), args[1])
        return _as_set(builder, found)

    return types.int64(codes, types.int64), build


@intrinsic
def lanes_differ(typing: Any, one: Any, other: Any) -> Any:
    """The set of `i` below 16 where two byte arrays differ. Both must have 16 bytes that may be read."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pair = _lanes(context, builder, one, args[0]), _lanes(context, builder, other, args[1])
        return _as_set(builder, builder.icmp_unsigned("!=", *pair))

    return types.int64(one, other), build


@intrinsic
def rows_in_use(typing: Any, rows: Any) -> Any:
    """For 16 words of 16 bits: the set of those that are not 0."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = ir.VectorType(ir.IntType(LANES), LANES)
        held = builder.load(address_in(context, builder, rows, args[0], WORD(0), words), align=1)
        return _as_set(builder, builder.icmp_unsigned("!=", held, words(None)))

    return types.int64(rows), build


@intrinsic
def pair_lanes(typing: Any, codes: Any, sets: Any, keep: Any, own: Any, out: Any) -> Any:
    """Fill 16 words of 16 bits, and say if any is not 0.

    For `j` below 12 and in the set `keep`, bit `j` of `out[i]` says whether `codes[i]` is in
    `sets[codes[j]]`. Bit `i` is also set if `codes[i]` is in `own`. One word past the last of `sets` is read.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows = ir.VectorType(ir.IntType(LANES), LANES)
        lanes, marks = _lanes(context, builder, codes, args[0]), ir.VectorType(BYTE, WIDE_LANES)

        def set_of(lane: int) -> Any:
            # Atomic, so that it stays a read: LLVM would pick a plain one out of `lanes`, which is slower.
            address = address_in(context, builder, codes, args[0], WORD(lane), BYTE)
            code = builder.zext(builder.load_atomic(address, "monotonic", 1), WORD)
            return builder.load(
                address_in(context, builder, sets, args[1], code, ir.VectorType(WORD, 2)), align=1
            )

        halves, half = marks(None), PAIRED_LANES // 2  # the low six bits of each word, then the high six
        for lane in range(half):
            fits = builder.sext(
                _among_each(context, builder, lanes, [set_of(lane), set_of(half + lane)]), marks
            )
            halves = builder.or_(halves, builder.and_(fits, marks([1 << lane] * WIDE_LANES)))
        low, high = (
            builder.zext(
                builder.shuffle_vector(halves, halves, _indices([*range(first, first + LANES)])), rows
            )
            for first in (0, LANES)
        )
        found = builder.or_(low, builder.shl(high, rows([half] * LANES)))
        found = builder.and_(found, _repeated(builder, builder.trunc(args[2], rows.element)))
        marked = builder.or_(found, rows([1 << lane for lane in range(LANES)]))
        found = builder.select(_among(context, builder, lanes, args[3]), marked, found)
        builder.store(found, address_in(context, builder, out, args[4], WORD(0), rows), align=1)
        everything = ir.IntType(LANES * LANES)
        return builder.icmp_unsigned("!=", builder.bitcast(found, everything), everything(0))

    return types.boolean(codes, sets, types.int64, types.int64, out), build


@intrinsic
def spread_square(typing: Any, out: Any, offset: Any, rows: Any, side: Any) -> Any:
    """From element `offset` of a flattened byte array, write `side * side + 1` bits as bytes of 0 or 1.

    They are the low `side` bits of each of the 16-bit `rows` in turn. `side` is from 1 to 12.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves = ir.VectorType(BYTE, 2 * LANES)
        held = builder.load(address_in(context, builder, rows, args[2], WORD(0), halves), align=1)
        done = builder.append_basic_block()
        cases = builder.switch(args[3], done)
        for length in range(1, PAIRED_LANES + 1):  # each with constant shuffles of its own
            cases.add_case(length, case := builder.append_basic_block())
            builder.position_at_end(case)
            bits = [LANES * (place // length) + place % length for place in range(length * length + 1)]
            size = min(1 << len(bits).bit_length() - 1, WIDE_LANES)
            for first in range(0, len(bits), size):
                first = min(first, len(bits) - size)  # the last write overlaps, and so ends where it should
                spread = _picked_bits(builder, held, bits[first : first + size])
                start = builder.add(args[1], WORD(first))
                builder.store(spread, address_in(context, builder, out, args[0], start, spread.type), align=1)
            builder.branch(done)
        builder.position_at_end(done)

    return types.void(out, types.int64, rows, types.int64), build


def _picked_bits(builder: Any, held: Any, bits: list[int]) -> Any:
    picked = builder.shuffle_vector(held, held, _indices([bit // 8 for bit in bits]))
    wanted = picked.type([1 << bit % 8 for bit in bits])
    return builder.zext(builder.icmp_unsigned("==", builder.and_(picked, wanted), wanted), picked.type)


@intrinsic
def trace_back(typing: Any, rows: Any, first: Any, last: Any) -> Any:
    """In a table with `WIDE_LANES` bytes to a row, change the `TRACED_ROWS` rows from `first`.

    Each meets the rows before it as they were, nearest first. Where it equals row `r`, it becomes `last - r`.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = ir.VectorType(BYTE, WIDE_LANES)

        def address(row: Any) -> Any:
            return address_in(context, builder, rows, args[0], builder.mul(row, WORD(WIDE_LANES)), lanes)

        def meet(row: Any, later: list[Any]) -> None:
            model = builder.load(address(row), align=1)
            value = _repeated(builder, builder.trunc(builder.sub(args[2], row), BYTE), WIDE_LANES)
            for each in later:
                own = builder.load(each)
                builder.store(builder.select(builder.icmp_unsigned("==", own, model), value, own), each)

        own_rows = [builder.add(args[1], WORD(row)) for row in range(TRACED_ROWS)]
        held = [cgutils.alloca_once_value(builder, builder.load(address(row), align=1)) for row in own_rows]
        for index in reversed(range(TRACED_ROWS - 1)):
            meet(own_rows[index], held[index + 1 :])
        with cgutils.for_range(builder, args[1]) as loop:
            meet(builder.sub(builder.sub(args[1], WORD(1)), loop.index), held)
        for row, each in zip(own_rows, held, strict=True):
            builder.store(builder.load(each), address(row), align=1)

    return types.void(rows, types.int64, types.int64), build


@intrinsic
def split_words(typing: Any, words: Any, first: Any, lowest: Any, upper: Any) -> Any:
    """From `first`, 16 words of 32 bits give `lowest` their first bytes, and `upper` their last two."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.VectorType(ir.IntType(32), LANES)
        held = builder.load(address_in(context, builder, words, args[0], args[1], wide), align=1)
        for kind, array, shift, size in ((lowest, args[2], 0, 1), (upper, args[3], 16, 2)):
            lanes, offset = ir.VectorType(ir.IntType(8 * size), LANES), builder.mul(args[1], WORD(size))
            part = builder.trunc(builder.lshr(held, wide([shift] * LANES)), lanes)
            builder.store(part, address_in(context, builder, kind, array, offset, lanes), align=1)

    return types.void(words, types.int64, lowest, upper), build
