"""Pickles that hold a user's functions, and no caches."""

import pickle
from contextvars import ContextVar
from functools import cached_property
from typing import Any, ClassVar, TypeAlias

State: TypeAlias = tuple[dict[str, Any], bytes | None]
"""An object's attributes: those left to `pickle`, and those that cloudpickle has written."""

_IN_CLOUDPICKLE = ContextVar("in_cloudpickle", default=False)
"""A user's function can refer back to the object that holds it, as a method of a class that stores
its problem does. One pickler closes such a cycle, but picklers that call each other never would."""


class Picklable:
    """An object that the standard `pickle` can send to another process.

    The values of its cached properties are left out, and are computed again if they are needed.
    """

    __slots__ = ()

    _USERS_OWN: ClassVar[tuple[str, ...]] = ()
    """The attributes that may hold a lambda, a local function, or an instance of a local class.
    `pickle` stores only the name of such a thing, so cloudpickle stores its code."""

    _KEPT: ClassVar[tuple[str, ...]] = ()
    """The cached properties that cost more to compute again than to store."""

    def __getstate__(self) -> State:
        state = {name: value for name, value in vars(self).items() if not self._is_cache(name)}
        if not self._USERS_OWN or _IN_CLOUDPICKLE.get():
            return state, None
        own = {name: state.pop(name) for name in self._USERS_OWN}
        return state, _with_code(own)

    def __setstate__(self, state: State) -> None:
        attributes, own = state
        vars(self).update(attributes)
        if own is not None:
            vars(self).update(pickle.loads(own))

    def _is_cache(self, name: str) -> bool:
        is_cached = isinstance(getattr(type(self), name, None), cached_property)
        return is_cached and name not in self._KEPT


def _with_code(value: Any) -> bytes:
    import cloudpickle

    token = _IN_CLOUDPICKLE.set(True)
    try:
        return bytes(cloudpickle.dumps(value))
    finally:
        _IN_CLOUDPICKLE.reset(token)
