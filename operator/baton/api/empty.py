"""The one empty list and the one empty dict that every model has as its defaults.

A task has some twenty such fields. With an object of its own in each, they would be most of what the garbage collector
walks in a large pipeline. So they are shared, and nothing can be added to them.
"""

from __future__ import annotations

from typing import Any, NoReturn


def _refuse(*_: object, **__: object) -> NoReturn:
    raise TypeError("an empty default is shared by all models; assign a new value to the field instead")


class _List(list[Any]):
    append = extend = insert = __iadd__ = __setitem__ = _refuse


class _Dict(dict[str, Any]):
    update = setdefault = __ior__ = __setitem__ = _refuse


LIST, DICT = _List(), _Dict()
