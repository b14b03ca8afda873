"""The few calls of the stand-in runtime that Triton does not make itself."""

from __future__ import annotations

import ctypes
import os
from pathlib import Path

LIBRARY = str(Path(__file__).parents[2] / "libamdhip64.so")
SEED = int(os.environ["WAVECHECK_SEED"])

_COPY_DEFAULT = 4
_REGISTER_COARSE_GRAINED = 8

_library = ctypes.CDLL(LIBRARY)
_library.hipGetErrorString.restype = ctypes.c_char_p


def call(name: str, *arguments: object) -> None:
    """Makes a call, passing each int as 64 bits, and raises its error."""
    words = (ctypes.c_uint64(a) if isinstance(a, int) else a for a in arguments)
    if status := getattr(_library, name)(*words):
        _library.hipGetLastError()
        raise RuntimeError(f"{name}: {_library.hipGetErrorString(status).decode()}")


def query(name: str) -> int:
    result = ctypes.c_int()
    call(name, ctypes.byref(result))
    return result.value


def allocate(size: int, name: str, element: str) -> int:
    """Returns device memory that reports show as `name[i]`. An element is written like "f4"."""
    address = ctypes.c_uint64()
    call("hipMalloc", ctypes.byref(address), size)
    call("wavecheckNameMemory", address, name.encode(), ord(element[0]), int(element[1:]))
    return address.value


def copy(to: int, source: int, size: int) -> None:
    call("hipMemcpy", to, source, size, _COPY_DEFAULT)


def register(address: int, size: int, name: str, element: str) -> None:
    """Lets kernels reach host memory at the address that it has."""
    call("hipHostRegister", address, size, _REGISTER_COARSE_GRAINED)
    call("wavecheckNameMemory", address, name.encode(), ord(element[0]), int(element[1:]))


def warn(text: str) -> None:
    """Adds a warning to the report of the run."""
    call("wavecheckWarn", text.encode())
