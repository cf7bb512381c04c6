"""Messages on a pipe: four bytes of length, then MessagePack."""

from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import msgspec

MAX_FRAME_BYTES = 128 << 20
HEADER_BYTES = 4

Message = TypeVar("Message")


class BadFrame(Exception):
    """The other side sent something that is no message."""


def pack(value: object) -> bytes:
    try:
        return msgspec.msgpack.encode(value)
    except UnicodeEncodeError:
        builtins = msgspec.to_builtins(value, builtin_types=(bytes,))
        return msgspec.msgpack.encode(_well_formed(builtins))


def frame(message: object) -> bytes:
    body = pack(message)
    return len(body).to_bytes(HEADER_BYTES, "big") + body


def well_formed(text: str) -> str:
    """With U+FFFD for each lone surrogate, such as an odd file name leaves in Python's text."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _well_formed(value: object) -> object:
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, dict):
        return {_well_formed(key): _well_formed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_well_formed(item) for item in value]
    return value


class Unframer(Generic[Message]):
    """Turns the pieces in which a pipe delivers into validated messages."""

    def __init__(self, messages: Any) -> None:
        self._decoder: msgspec.msgpack.Decoder[Message] = msgspec.msgpack.Decoder(messages)
        self._buffer = bytearray()

    def feed(self, piece: bytes) -> Iterator[Message]:
        self._buffer += piece
        while len(self._buffer) >= HEADER_BYTES:
            end = HEADER_BYTES + int.from_bytes(self._buffer[:HEADER_BYTES], "big")
            if end > MAX_FRAME_BYTES:
                raise BadFrame("too long")
            if len(self._buffer) < end:
                return
            body = self._buffer[HEADER_BYTES:end]
            del self._buffer[:end]
            try:
                yield self._decoder.decode(body)
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                raise BadFrame(str(error)) from error
