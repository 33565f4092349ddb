"""Small helpers over pyghostty's raw C layer."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any

from pyghostty import ffi, lib
from pyghostty._ffi import check


def handle(owner: object, kind: str, name: str) -> Any:
    """A new native object that is freed with `owner`."""
    pointer = ffi.new(f"Ghostty{kind}*")
    check(getattr(lib, f"ghostty_{name}_new")(ffi.NULL, pointer), name)
    weakref.finalize(owner, getattr(lib, f"ghostty_{name}_free"), pointer[0])
    return pointer


def filled(write: Callable[[Any, int, Any], int], guess: int = 256) -> bytes:
    """The bytes from a call that fills a buffer, or says how large a buffer it needs."""
    length = ffi.new("size_t*")
    buffer = ffi.new("char[]", guess)
    if (result := write(buffer, guess, length)) == lib.GHOSTTY_OUT_OF_SPACE:
        buffer = ffi.new("char[]", length[0])
        result = write(buffer, len(buffer), length)
    if result == lib.GHOSTTY_NO_VALUE:
        return b""
    check(result, "encode")
    return bytes(ffi.buffer(buffer, length[0]))
