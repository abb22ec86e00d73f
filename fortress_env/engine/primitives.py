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

# Casts for compiled code. Numba would add two bytes as unsigned, and mix that with a signed number as a
# float, so bytes are made `signed` before arithmetic. An index made a `byte` needs no check for its sign.
signed: Callable[[Any], Any] = np.int64
byte: Callable[[Any], Any] = np.uint8

_BIT, BYTE, WORD = ir.IntType(1), ir.IntType(8), ir.IntType(64)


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


def address_in(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, pointee: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), pointee.as_pointer())


@intrinsic
def copy_bytes(typing: Any, out: Any, out_offset: Any, source: Any, source_offset: Any, count: Any) -> Any:
    """Copy between flattened byte arrays. A constant count becomes a few vector moves."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        to = address_in(context, builder, out, args[0], args[1], BYTE)
        start = address_in(context, builder, source, args[2], args[3], BYTE)
        cgutils.raw_memcpy(builder, to, start, args[4], 1)

    return types.void(out, types.int64, source, types.int64, types.int64), build


@intrinsic
def copy_record(typing: Any, out: Any, source: Any) -> Any:
    """Copy the leading fields that two records share: all of the smaller one."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.raw_memcpy(builder, args[0], args[1], WORD(min(out.size, source.size)), 1)

    return types.void(out, source), build


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Ask for the cache line that lies `offset` bytes into an array. Past its end, this does no harm."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = address_in(context, builder, array, args[0], WORD(0), BYTE)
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
                room = builder.alloca(WORD, size=-(-layout.itemsize // 8))
                room.align = WIDE_LANES  # so that no vector straddles two cache lines
            return builder.bitcast(room, context.get_value_type(record))

        return record(), build

    return allocate
