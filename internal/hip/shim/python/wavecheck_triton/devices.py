"""Stands in for torch.cuda. Each launch is waited for, so streams and events have nothing to do."""

from __future__ import annotations

import contextlib
import threading
import types
from collections.abc import Iterator
from typing import Any

import torch

from . import hip
from .cuda import asked_by_script

_HIP_VERSION = "7.2.0"
_DEVICE_BYTES = 8 << 30

# Asking the runtime would make naming a device a HIP call, after which a process cannot fork.
_thread = threading.local()


def current() -> torch.device:
    return torch.device("cuda", getattr(_thread, "index", 0))


def _index(device: Any) -> int:
    index = torch.device(device).index if isinstance(device, (str, torch.device)) else device
    return int(current().index if index is None or index < 0 else index)


def set_device(device: Any) -> None:
    hip.call("hipSetDevice", _index(device))
    _thread.index = _index(device)


@contextlib.contextmanager
def using_device(device: Any) -> Iterator[None]:
    previous = current()
    set_device(device)
    try:
        yield
    finally:
        set_device(previous)


def get_device_properties(device: Any = None) -> types.SimpleNamespace:
    from triton.runtime import driver

    facts = driver.active.utils.get_device_properties(_index(device))
    target = facts["arch"].partition(":")[0]
    return types.SimpleNamespace(
        name=f"wavecheck {target}",
        gcnArchName=facts["arch"],
        major=int(target[3:-2]),
        minor=int(target[-2]),
        multi_processor_count=facts["multiprocessor_count"],
        max_threads_per_multi_processor=facts["max_threads_per_sm"],
        regs_per_multiprocessor=facts["max_num_regs"],
        shared_memory_per_block=facts["max_shared_mem"],
        warp_size=facts["warpSize"],
        total_memory=_DEVICE_BYTES,
    )


def get_device_capability(device: Any = None) -> tuple[int, int]:
    properties = get_device_properties(device)
    return properties.major, properties.minor


def _nothing(*_arguments: object, **_options: object) -> None:
    pass


class Event:
    __init__ = record = wait = synchronize = _nothing

    def query(self) -> bool:
        return True

    def elapsed_time(self, _end: Event) -> float:
        return 1.0


class Stream(contextlib.AbstractContextManager["Stream"]):
    cuda_stream = 0
    __init__ = __exit__ = wait_event = wait_stream = synchronize = _nothing

    def query(self) -> bool:
        return True

    def record_event(self, event: Event | None = None) -> Event:
        return event or Event()


def install() -> None:
    torch.version.hip = _HIP_VERSION
    vars(torch.cuda).update(
        is_available=lambda: asked_by_script(),
        device_count=lambda: hip.query("hipGetDeviceCount") if asked_by_script() else 0,
        current_device=lambda: current().index,
        set_device=set_device,
        device=using_device,
        get_device_properties=get_device_properties,
        get_device_capability=get_device_capability,
        get_device_name=lambda device=None: get_device_properties(device).name,
        is_bf16_supported=lambda *_arguments, **_options: True,
        is_current_stream_capturing=lambda: False,
        mem_get_info=lambda _device=None: (_DEVICE_BYTES, _DEVICE_BYTES),
        synchronize=_nothing,
        reset_peak_memory_stats=_nothing,
        Event=Event,
        Stream=Stream,
        current_stream=Stream,
        default_stream=Stream,
        set_stream=_nothing,
        stream=contextlib.nullcontext,
    )
