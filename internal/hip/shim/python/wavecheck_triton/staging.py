"""Puts host memory on the device for one launch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from . import hip


@dataclass(frozen=True, order=True)
class Span:
    """Host memory that a kernel may use, such as the storage of a tensor."""

    start: int
    end: int
    name: str
    element: str = "u4"
    # Its address has been stored where a kernel will read it, so it cannot be moved.
    pinned: bool = False

    @property
    def size(self) -> int:
        return self.end - self.start


def join_overlapping(spans: Iterable[Span]) -> list[Span]:
    """Spans that share a byte must alias on the device too. Those that only touch stay apart."""
    joined: list[Span] = []
    for span in sorted((s for s in spans if s.size > 0), key=lambda s: s.start):
        if joined and span.start < joined[-1].end:
            last = joined[-1]
            joined[-1] = replace(
                last, end=max(last.end, span.end), pinned=last.pinned or span.pinned
            )
        else:
            joined.append(span)
    return joined


@contextmanager
def on_device(spans: Iterable[Span]) -> Iterator[Callable[[int], int]]:
    """Yields the device's address for each of the host's. Afterwards the host has the results."""
    moved: dict[Span, int] = {}

    def translate(address: int) -> int:
        for span, base in moved.items():
            if span.start <= address < span.end:
                return base + address - span.start
        return address

    with ExitStack() as release:
        for span in join_overlapping(spans):
            if span.pinned:
                hip.register(span.start, span.size, span.name, span.element)
                release.callback(hip.call, "hipHostUnregister", span.start)
            else:
                moved[span] = hip.allocate(span.size, span.name, span.element)
                release.callback(hip.call, "hipFree", moved[span])
                hip.copy(moved[span], span.start, span.size)
        yield translate
        hip.call("hipDeviceSynchronize")
        for span, base in moved.items():
            hip.copy(span.start, base, span.size)
