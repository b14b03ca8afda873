"""Finds the tensors that a launch can reach."""

from __future__ import annotations

import copy
import gc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import torch

from .staging import Span

# Where Linux on x86-64 puts a process's heap and mappings.
_LOWEST_ADDRESS, _HIGHEST_ADDRESS = 1 << 20, 1 << 47


def _tensors(name: str, argument: Any) -> Iterator[tuple[str, torch.Tensor]]:
    if isinstance(argument, torch.Tensor):
        yield name, argument
    elif isinstance(argument, tuple):
        for i, item in enumerate(argument):
            yield from _tensors(f"{name}.{i}", item)
    elif isinstance(getattr(argument, "base", None), torch.Tensor):
        yield name, argument.base  # a tensor descriptor, or the result of triton.reinterpret


def _span(name: str, tensor: torch.Tensor) -> Span:
    storage, dtype = tensor.untyped_storage(), tensor.dtype
    if dtype in (torch.float16, torch.float32, torch.float64):
        notation = "f"
    else:
        notation = "i" if dtype.is_signed and not dtype.is_floating_point else "u"
    start = storage.data_ptr()
    return Span(start, start + storage.nbytes(), name, f"{notation}{min(dtype.itemsize, 8)}")


def _possible_addresses(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.dtype not in (torch.int64, torch.uint64):
        return torch.empty(0, dtype=torch.int64)
    words = torch.empty(0, dtype=torch.int64).set_(tensor.untyped_storage())
    return words[(words >= _LOWEST_ADDRESS) & (words < _HIGHEST_ADDRESS)]


def _pointed_at(addresses: torch.Tensor) -> Iterator[Span]:
    """Yields the storages that hold some addresses, and those that they point at in turn."""
    alive = [
        o
        for o in gc.get_objects()
        if type(o) in (torch.Tensor, torch.nn.Parameter) and o.is_cpu and o.layout == torch.strided
    ]
    unreached = {_span("tensor", tensor): tensor for tensor in alive}
    pending, count = [addresses], 0
    while pending:
        addresses = pending.pop()
        for span in [s for s in unreached if ((addresses >= s.start) & (addresses < s.end)).any()]:
            count += 1
            pending.append(_possible_addresses(unreached.pop(span)))
            yield replace(span, name=f"tensor#{count}", pinned=True)


def reachable(names: Sequence[str], arguments: Sequence[Any]) -> list[Span]:
    """Returns the storages of the arguments, and those whose data_ptr() is among their values."""
    found = [pair for name, a in zip(names, arguments) for pair in _tensors(name, a)]
    numbers = [a for a in arguments if type(a) is int and _LOWEST_ADDRESS <= a < _HIGHEST_ADDRESS]
    addresses = torch.cat(
        [torch.tensor(numbers, dtype=torch.int64)] + [_possible_addresses(t) for _, t in found]
    )
    spans = [_span(name, tensor) for name, tensor in found]
    return spans + list(_pointed_at(addresses)) if len(addresses) > 0 else spans


def with_addresses(argument: Any, translate: Callable[[int], int]) -> Any:
    """Replaces each tensor by its address on the device, which Triton's launcher takes too."""
    if isinstance(argument, tuple):
        return tuple(with_addresses(item, translate) for item in argument)
    if hasattr(argument, "data_ptr"):
        return translate(argument.data_ptr())
    if isinstance(getattr(argument, "base", None), torch.Tensor):
        descriptor = copy.copy(argument)
        descriptor.base = translate(argument.base.data_ptr())
        return descriptor
    return argument
