"""A set of named arrays in one block of memory, which compiled code takes as a single pointer.

The block starts with each table's offset and shape. So one compiled function serves stores of
every size, a copy is one `memcpy`, and a batch of stores is a two-dimensional array of bytes.
"""

import math
import operator
import zlib
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)
from numba.np.arrayobj import populate_array

from kamigym.errors import ConfigError
from kamigym.jit.compile import array_type, record_type
from kamigym.jit.memory import CACHE_LINE_BYTES

_SPAN_FIELDS = 3  # offset, rows, columns

Block = Annotated[np.ndarray, array_type(np.uint8)]


def record(**fields: Any) -> np.dtype:
    """An aligned record dtype. A field is a dtype, or a dtype and a shape."""
    return np.dtype(
        [(name, *kind) if isinstance(kind, tuple) else (name, kind) for name, kind in fields.items()],
        align=True,
    )


def _round_up(size_bytes: int, step_bytes: int = CACHE_LINE_BYTES) -> int:
    return -(-size_bytes // step_bytes) * step_bytes


def repeated(block: np.ndarray, count: int) -> np.ndarray:
    """Copies of a block as the rows of one array, each at the start of a cache line."""
    memory = np.empty(count * block.size + CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE_BYTES
    blocks = memory[start : start + count * block.size].reshape(count, block.size)
    blocks[:] = block
    return blocks


class Store:
    """Subclasses declare `SCALARS` and `TABLES`, which are attributes in Python and in kernels.

    A table of records has one dimension, and a table of numbers has two.
    """

    SCALARS: ClassVar[dict[str, Any]]
    TABLES: ClassVar[dict[str, Any]]
    header_dtype: ClassVar[np.dtype]
    numba_type: ClassVar[Any]
    block: np.ndarray

    def __init_subclass__(cls) -> None:
        cls.header_dtype = record(spans=(np.int32, (len(cls.TABLES), _SPAN_FIELDS)), **cls.SCALARS)
        cls.numba_type = _StoreType(cls)

    def __init__(self, block: np.ndarray) -> None:
        header = block[: self.header_dtype.itemsize].view(self.header_dtype)[0]
        vars(self).update(block=block, _header=header)
        for (name, kind), span in zip(self.TABLES.items(), header["spans"].tolist(), strict=True):
            offset, rows, columns = span
            dtype = np.dtype(kind)
            table = block[offset : offset + rows * columns * dtype.itemsize].view(dtype)
            vars(self)[name] = table if dtype.names else table.reshape(rows, columns)

    @classmethod
    def allocate(cls, **shapes: int | tuple[int, ...]) -> Self:
        """A store of zeros, with the given shape for each table."""
        spans, offset = [], cls.header_dtype.itemsize
        for name, kind in cls.TABLES.items():
            shape = shapes[name]
            rows, columns = (*shape, 1)[:2] if isinstance(shape, tuple) else (shape, 1)
            item_bytes = np.dtype(kind).itemsize
            offset = _round_up(offset, max(8, math.gcd(item_bytes, CACHE_LINE_BYTES)))  # keeps rows in line
            spans.append((offset, rows, columns))
            offset += rows * columns * item_bytes
        block = np.zeros(_round_up(offset), np.uint8)
        block[: cls.header_dtype.itemsize].view(cls.header_dtype)["spans"] = spans
        return cls(block)

    @classmethod
    def holding(cls, **tables: np.ndarray) -> Self:
        """A store with a copy of each table."""
        store = cls.allocate(**{name: table.shape for name, table in tables.items()})
        for name, table in tables.items():
            getattr(store, name)[...] = table
        return store

    def copy(self) -> Self:
        return type(self)(self.block.copy())

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (type(self), self.layout_digest(), self.block)

    @classmethod
    def layout_digest(cls) -> int:
        return zlib.crc32(repr([cls.header_dtype, *map(np.dtype, cls.TABLES.values())]).encode())

    def __getattr__(self, name: str) -> Any:
        if name not in self.SCALARS:
            raise AttributeError(name)
        value = self._header[name]
        return value.item() if isinstance(value, np.number | np.bool_) else value

    def __setattr__(self, name: str, value: Any) -> None:
        self._header[name] = value


def _unpickle(kind: type[Store], layout_digest: int, block: np.ndarray) -> Store:
    if layout_digest != kind.layout_digest():  # compiled code would read past its rows
        raise ConfigError("This pickle is from another release of kamigym. Load it with that release.")
    return kind(np.require(block, requirements="W"))  # Ray hands out arrays that are read-only


class _TableType(types.Array):
    """An array in which a negative index does not count from the end, which saves a test on each access."""

    def __init__(self, dtype: Any, ndim: int) -> None:
        super().__init__(dtype, ndim, "C", name=f"table({dtype}, {ndim})")


register_model(_TableType)(models.ArrayModel)


def _item_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    table_type, index_type = signature.args[:2]
    given = (
        zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True)
        if isinstance(index_type, types.BaseTuple)
        else [(args[1], index_type)]
    )
    indices = [context.cast(builder, index, kind, types.intp) for index, kind in given]
    table = context.make_array(table_type)(context, builder, args[0])
    return cgutils.get_item_pointer(
        context, builder, table_type, table, indices, boundscheck=context.enable_boundscheck
    )


@lower_builtin(operator.getitem, _TableType, types.Integer)
@lower_builtin(operator.getitem, _TableType, types.BaseTuple)
def _table_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    table_type, index_type = signature.args
    if table_type.ndim == 2 and not isinstance(index_type, types.BaseTuple):
        as_array = types.Array(table_type.dtype, table_type.ndim, "C")
        return context.get_function(operator.getitem, signature.return_type(as_array, index_type))(
            builder, args
        )
    return context.unpack_value(builder, table_type.dtype, _item_pointer(context, builder, signature, args))


@lower_builtin(operator.setitem, _TableType, types.BaseTuple, types.Number)
def _set_table_item(context: Any, builder: Any, signature: Any, args: Any) -> None:
    value = context.cast(builder, args[2], signature.args[2], signature.args[0].dtype)
    builder.store(value, _item_pointer(context, builder, signature, args))


class _StoreType(types.Type):
    def __init__(self, store: type[Store]) -> None:
        self.tables = {
            name: _TableType(record_type(np.dtype(kind)), 1 if np.dtype(kind).names else 2)
            for name, kind in store.TABLES.items()
        }
        self.header = record_type(store.header_dtype)
        super().__init__(store.__name__)


@register_model(_StoreType)
class _StoreModel(models.PrimitiveModel):
    def __init__(self, manager: Any, store_type: _StoreType) -> None:
        super().__init__(manager, store_type, manager.lookup(store_type.header).get_value_type())


@infer_getattr
class _Attributes(AttributeTemplate):
    key = _StoreType

    def generic_resolve(self, store_type: _StoreType, name: str) -> Any:
        header = store_type.header
        return header.typeof(name) if name in header.fields else store_type.tables.get(name)


@lower_getattr_generic(_StoreType)
def _get(context: Any, builder: Any, store_type: _StoreType, store: Any, name: str) -> Any:
    if name not in store_type.tables:
        return context.get_getattr(store_type.header, name)(context, builder, store_type.header, store, name)
    first = list(store_type.tables).index(name) * _SPAN_FIELDS
    spans = builder.bitcast(store, ir.IntType(32).as_pointer())
    loads = [
        builder.load(cgutils.gep_inbounds(builder, spans, first + field)) for field in range(_SPAN_FIELDS)
    ]
    for load in loads:  # a store's shape never changes, so LLVM may keep it in registers
        load.set_metadata("invariant.load", builder.module.add_metadata([]))
    offset, rows, columns = (builder.zext(load, cgutils.intp_t) for load in loads)
    table_type = store_type.tables[name]
    table = context.make_array(table_type)(context, builder)
    item_bytes = cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(table_type.dtype)))
    start = builder.gep(builder.bitcast(store, cgutils.voidptr_t), [offset], inbounds=True)
    populate_array(
        table,
        data=builder.bitcast(start, table.data.type),
        shape=[rows, columns][: table_type.ndim],
        strides=[builder.mul(columns, item_bytes), item_bytes][-table_type.ndim :],
        itemsize=item_bytes,
        meminfo=None,
    )
    return table._getvalue()


@lower_setattr_generic(_StoreType)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    as_record = types.none(signature.args[0].header, signature.args[1])
    context.get_setattr(name, as_record)(builder, args)
