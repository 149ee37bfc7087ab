"""Frozen dataclasses that are quick to define.

`dataclass(frozen=True)` compiles six methods for each class, and over a hundred classes that was a third of
start-up. Here it compiles `__init__`, and all classes share the rest. The Python API's types are plain ones.
"""

from collections.abc import Callable
from dataclasses import FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar, overload

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:  # In the standard library from Python 3.11, and only for type checkers.

    def dataclass_transform(**_):
        return lambda function: function


_Class = TypeVar("_Class", bound=type)


@overload
def frozen(cls: _Class, /) -> _Class: ...
@overload
def frozen(*, eq: bool = True, kw_only: bool = False) -> Callable[[_Class], _Class]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: Any = None, /, *, eq: bool = True, kw_only: bool = False) -> Any:
    def define(cls: Any) -> Any:
        cls.__doc__ = cls.__doc__ or cls.__name__  # Else one is made from the signature.
        dataclass(cls, repr=False, eq=False, kw_only=kw_only)
        cls.__setattr__, cls.__delattr__, cls.__repr__ = _set_once, _refuse, _shown
        if eq:
            values = attrgetter("__class__", *(each.name for each in fields(cls) if each.compare))
            cls.__eq__ = lambda one, other: (
                values(one) == values(other) if type(one) is type(other) else NotImplemented
            )
            cls.__hash__ = lambda one: hash(values(one))
        return cls

    return define(cls) if cls else define


def _set_once(self: Any, name: str, value: Any) -> None:
    attributes = self.__dict__
    if name in attributes or name not in self.__dataclass_fields__:
        _refuse(self, name)
    attributes[name] = value


def _refuse(self: Any, name: str) -> None:
    raise FrozenInstanceError(f"cannot change {name!r} of a {type(self).__name__}")


def _shown(self: Any) -> str:
    parts = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(parts)})"
