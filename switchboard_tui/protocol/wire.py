"""One byte stream of length-prefixed MessagePack, so that it runs over any pipe."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

from msgspec import msgpack

from switchboard_tui.core.errors import BadInput, Refused, TimedOut
from switchboard_tui.core.language import tr
from switchboard_tui.core.tables import too_deep
from switchboard_tui.protocol.messages import VERSION, Failure, Hello, Incoming, Reply, Request

T = TypeVar("T")

HOOK_MARK = b"\0"  # opens a frame from hook.py, which imports no MessagePack
MAX_REQUEST_BYTES = 64_000_000

_incoming = msgpack.Decoder(Incoming)


def framed(payload: bytes) -> bytes:
    return len(payload).to_bytes(4, "big") + payload


def encode_request(call: int, request: Request) -> bytes:
    """`call` numbers the reply. Zero asks for none."""
    try:
        payload = msgpack.encode((call, request))
    except RecursionError:
        raise too_nested() from None
    except UnicodeEncodeError:
        raise BadInput(tr("The text or the folder's name is not UTF-8. Set your terminal to UTF-8.")) from None
    except OverflowError:
        raise BadInput(tr("A number is too large. Give a smaller one.")) from None
    if len(payload) > MAX_REQUEST_BYTES:
        raise BadInput(
            tr(
                "The request is larger than {max_request_bytes:,} bytes. Put long material in a file.",
                max_request_bytes=MAX_REQUEST_BYTES,
            )
        )
    return framed(payload)


def too_nested() -> BadInput:
    return BadInput(tr("The request {cause}. Flatten it.", cause=too_deep()))


def hello() -> bytes:
    folder = b""
    with suppress(OSError):  # it may have been deleted
        folder = os.getcwdb()
    return encode_request(0, Hello(VERSION, dict(os.environb), folder))


def decode_incoming(payload: bytes) -> Incoming:
    message: Incoming = _incoming.decode(payload)
    return message


def unwrap(answer: Reply | Failure, reply_type: type[T]) -> T:
    if isinstance(answer, Failure):
        kinds = {kind.exit_code: kind for kind in (Refused, BadInput, TimedOut)}
        raise kinds[answer.exit_code](*answer.problems)
    return msgpack.decode(answer.value, type=reply_type)


class Splitter:
    """Cuts a stream into frames."""

    def __init__(self, most_bytes: int = 1 << 32) -> None:
        self._most_bytes = most_bytes
        self._buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[bytes]:
        self._buffer += data
        while len(self._buffer) >= 4:
            end = 4 + int.from_bytes(self._buffer[:4], "big")
            if end - 4 > self._most_bytes:
                raise ConnectionError(f"a message is larger than {self._most_bytes:,} bytes")
            if len(self._buffer) < end:
                return
            frame = bytes(self._buffer[4:end])
            del self._buffer[:end]
            yield frame
