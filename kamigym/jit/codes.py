"""Enumerations that compiled code sees as plain integers."""

from enum import EnumMeta, IntEnum
from typing import Any

from numba.core import types
from numba.core.imputils import lower_constant
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_getattr_generic, models, register_model, typeof_impl


class _CodesMeta(EnumMeta):
    pass


class Codes(IntEnum, metaclass=_CodesMeta):
    """An `IntEnum` whose members can index arrays and mix with integers in a kernel."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[int]) -> int:
        return count  # `auto()` counts from 0


class _CodesType(types.Dummy):
    def __init__(self, codes: type[Codes]) -> None:
        self.codes = codes
        super().__init__(f"{codes.__module__}.{codes.__name__}")


register_model(_CodesType)(models.OpaqueModel)


@typeof_impl.register(_CodesMeta)
def _typeof(codes: type[Codes], _: Any) -> _CodesType:
    return _CodesType(codes)


@lower_constant(_CodesType)
def _constant(context: Any, builder: Any, codes_type: Any, value: Any) -> Any:
    return context.get_dummy_value()


@infer_getattr
class _Members(AttributeTemplate):
    key = _CodesType

    def generic_resolve(self, codes_type: _CodesType, name: str) -> Any:
        return types.int64 if name in codes_type.codes.__members__ else None


@lower_getattr_generic(_CodesType)
def _member(context: Any, builder: Any, codes_type: _CodesType, value: Any, name: str) -> Any:
    return context.get_constant(types.int64, int(codes_type.codes[name]))
