"""Machine operations that Numba has no name for, in LLVM's terms. They work on any processor."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
WIDE_LANES = 32
PAIRED_LANES = 12
TRACED_ROWS = 4  # they stay in registers

# Casts for compiled code. Numba would add two bytes as unsigned, and mix that with a signed number as a
# float, so bytes are made `signed` before arithmetic. An index made a `byte` needs no check for its sign.
signed: Callable[[Any], Any] = np.int64
byte: Callable[[Any], Any] = np.uint8

_BIT, _BYTE, _WORD = ir.IntType(1), ir.IntType(8), ir.IntType(64)


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The index of the lowest set bit; 64 if there is none."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], _BIT(0))

    return types.int64(types.int64), build


@intrinsic
def bit_count(typing: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), build


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, pointee: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), pointee.as_pointer())


def _lanes(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    address = _address(context, builder, array_type, array, _WORD(0), ir.VectorType(_BYTE, LANES))
    return builder.load(address, align=1)


def _as_set(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), _WORD)


def _indices(lanes: list[int]) -> Any:
    return ir.VectorType(ir.IntType(32), len(lanes))(lanes)


def _repeated(builder: Any, value: Any, count: int = LANES) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, _WORD(0))
    return builder.shuffle_vector(first, first, _indices([0] * count))


def _has_byte_shuffle(context: Any) -> bool:
    _, processor, features = context.codegen().magic_tuple()
    return "+ssse3" in features or (not features and processor.startswith("x86-64-v"))


def _among(context: Any, builder: Any, codes: Any, members: Any) -> Any:
    """For each of 16 codes, whether that bit of `members` is set."""
    lanes = codes.type
    if not _has_byte_shuffle(context):
        words = ir.VectorType(_WORD, LANES)
        bits = builder.shl(words([1] * LANES), builder.zext(codes, words))
        return builder.icmp_unsigned("!=", builder.and_(bits, _repeated(builder, members)), words(None))
    # On x86, looking up the byte that holds each bit takes a third of the instructions.
    shape = ir.FunctionType(lanes, [lanes, lanes])
    look_up = cgutils.get_or_insert_function(builder.module, shape, "llvm.x86.ssse3.pshuf.b.128")
    table = builder.bitcast(_repeated(builder, members, 2), lanes)
    held = builder.call(look_up, [table, builder.lshr(codes, lanes([3] * LANES))])
    bits = builder.call(look_up, [lanes([1 << lane % 8 for lane in range(LANES)]), codes])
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
        held = builder.load(_address(context, builder, rows, args[0], _WORD(0), words), align=1)
        return _as_set(builder, builder.icmp_unsigned("!=", held, words(None)))

    return types.int64(rows), build


@intrinsic
def pair_lanes(typing: Any, codes: Any, sets: Any, keep: Any, own: Any, out: Any) -> Any:
    """Fill 16 words of 16 bits, and say if any is not 0.

    For `j` below 12 and in the set `keep`, bit `j` of `out[i]` says whether `codes[i]` is in
    `sets[codes[j]]`. Bit `i` is also set if `codes[i]` is in `own`.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows = ir.VectorType(ir.IntType(LANES), LANES)
        lanes, marks = _lanes(context, builder, codes, args[0]), ir.VectorType(_BYTE, LANES)
        halves = [marks(None), marks(None)]  # the low and the high byte of each word
        for lane in range(PAIRED_LANES):
            # Atomic, so that it stays a read: LLVM would pick a plain one out of `lanes`, which is slower.
            own = _address(context, builder, codes, args[0], _WORD(lane), _BYTE)
            code = builder.load_atomic(own, "monotonic", 1)
            address = _address(context, builder, sets, args[1], builder.zext(code, _WORD), _WORD)
            fits = builder.sext(_among(context, builder, lanes, builder.load(address)), marks)
            mark = builder.and_(fits, marks([1 << lane % 8] * LANES))
            halves[lane // 8] = builder.or_(halves[lane // 8], mark)
        in_turn = [half * LANES + lane for lane in range(LANES) for half in (0, 1)]
        woven = builder.shuffle_vector(*halves, _indices(in_turn))
        found = builder.bitcast(woven, rows)
        found = builder.and_(found, _repeated(builder, builder.trunc(args[2], rows.element)))
        marked = builder.or_(found, rows([1 << lane for lane in range(LANES)]))
        found = builder.select(_among(context, builder, lanes, args[3]), marked, found)
        builder.store(found, _address(context, builder, out, args[4], _WORD(0), rows), align=1)
        everything = ir.IntType(LANES * LANES)
        return builder.icmp_unsigned("!=", builder.bitcast(found, everything), everything(0))

    return types.boolean(codes, sets, types.int64, types.int64, out), build


@intrinsic
def spread_square(typing: Any, out: Any, offset: Any, rows: Any, side: Any) -> Any:
    """From element `offset` of a flattened byte array, write `side * side + 1` bits as bytes of 0 or 1.

    They are the low `side` bits of each of the 16-bit `rows` in turn. `side` is from 1 to 12.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves = ir.VectorType(_BYTE, 2 * LANES)
        held = builder.load(_address(context, builder, rows, args[2], _WORD(0), halves), align=1)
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
                start = builder.add(args[1], _WORD(first))
                builder.store(spread, _address(context, builder, out, args[0], start, spread.type), align=1)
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
        lanes = ir.VectorType(_BYTE, WIDE_LANES)

        def address(row: Any) -> Any:
            return _address(context, builder, rows, args[0], builder.mul(row, _WORD(WIDE_LANES)), lanes)

        def meet(row: Any, later: list[Any]) -> None:
            model = builder.load(address(row), align=1)
            value = _repeated(builder, builder.trunc(builder.sub(args[2], row), _BYTE), WIDE_LANES)
            for each in later:
                own = builder.load(each)
                builder.store(builder.select(builder.icmp_unsigned("==", own, model), value, own), each)

        own_rows = [builder.add(args[1], _WORD(row)) for row in range(TRACED_ROWS)]
        held = [cgutils.alloca_once_value(builder, builder.load(address(row), align=1)) for row in own_rows]
        for index in reversed(range(TRACED_ROWS - 1)):
            meet(own_rows[index], held[index + 1 :])
        with cgutils.for_range(builder, args[1]) as loop:
            meet(builder.sub(builder.sub(args[1], _WORD(1)), loop.index), held)
        for row, each in zip(own_rows, held, strict=True):
            builder.store(builder.load(each), address(row), align=1)

    return types.void(rows, types.int64, types.int64), build


@intrinsic
def split_words(typing: Any, words: Any, first: Any, lowest: Any, upper: Any) -> Any:
    """From `first`, 16 words of 32 bits give `lowest` their first bytes, and `upper` their last two."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.VectorType(ir.IntType(32), LANES)
        held = builder.load(_address(context, builder, words, args[0], args[1], wide), align=1)
        for kind, array, shift, size in ((lowest, args[2], 0, 1), (upper, args[3], 16, 2)):
            lanes, offset = ir.VectorType(ir.IntType(8 * size), LANES), builder.mul(args[1], _WORD(size))
            part = builder.trunc(builder.lshr(held, wide([shift] * LANES)), lanes)
            builder.store(part, _address(context, builder, kind, array, offset, lanes), align=1)

    return types.void(words, types.int64, lowest, upper), build


@intrinsic
def copy_bytes(typing: Any, out: Any, out_offset: Any, source: Any, source_offset: Any, count: Any) -> Any:
    """Copy between flattened byte arrays. A constant count becomes a few vector moves."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        to = _address(context, builder, out, args[0], args[1], _BYTE)
        start = _address(context, builder, source, args[2], args[3], _BYTE)
        cgutils.raw_memcpy(builder, to, start, args[4], 1)

    return types.void(out, types.int64, source, types.int64, types.int64), build


@intrinsic
def copy_record(typing: Any, out: Any, source: Any) -> Any:
    """Copy the leading fields that two records share: all of the smaller one."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.raw_memcpy(builder, args[0], args[1], _WORD(min(out.size, source.size)), 1)

    return types.void(out, source), build


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Ask for the cache line that lies `offset` bytes into an array. Past its end, this does no harm."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = _address(context, builder, array, args[0], _WORD(0), _BYTE)
        number = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [start.type, number, number, number])
        ask = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        reading, nearest_cache, data = number(0), number(3), number(1)
        builder.call(ask, [builder.gep(start, [args[1]]), reading, nearest_cache, data])

    return types.void(array, types.int64), build


def stack_record(layout: np.dtype) -> Callable[[], Any]:
    """A compiled function that gives its caller an uninitialised record on the stack."""
    record = from_dtype(layout)

    @intrinsic
    def allocate(typing: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            with builder.goto_entry_block():
                room = builder.alloca(_WORD, size=-(-layout.itemsize // 8))
                room.align = WIDE_LANES  # so that no vector straddles two cache lines
            return builder.bitcast(room, context.get_value_type(record))

        return record(), build

    return allocate
