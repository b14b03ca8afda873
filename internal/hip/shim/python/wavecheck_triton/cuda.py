"""Lets a PyTorch that has no ROCm accept the device "cuda". Its tensors stay on the CPU.

The script sees them on the GPU. PyTorch's own code sees the truth, and so takes its CPU paths.
"""

from __future__ import annotations

import functools
import importlib.util
import sys
from collections.abc import Callable
from typing import Any

import torch
import torch.utils._device

ON_CPU = torch.version.hip is None

_CPU = torch.device("cpu")

# The functions that take a device.
_FACTORIES = """arange as_tensor asarray bartlett_window blackman_window empty empty_like
    empty_permuted empty_strided eye full full_like hamming_window hann_window kaiser_window
    linspace logspace normal ones ones_like rand rand_like randint randint_like randn randn_like
    randperm range scalar_tensor sparse_coo_tensor sparse_csr_tensor tensor tril_indices
    triu_indices zeros zeros_like""".split()
_METHODS = "new_empty new_empty_strided new_full new_ones new_tensor new_zeros".split()

_to = torch.Tensor.to


def is_gpu(device: object) -> bool:
    if isinstance(device, str):
        return device.partition(":")[0] == "cuda"
    return type(device) is int or (isinstance(device, torch.device) and device.type == "cuda")


def asked_by_script() -> bool:
    """Says whether the caller's caller is outside PyTorch and this package."""
    package = sys._getframe(2).f_globals.get("__name__", "").partition(".")[0]
    return package not in ("torch", __package__)


def _mark_on_gpu(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.layout == torch.strided:
        tensor.untyped_storage().wavecheck_on_gpu = True
    return tensor


def _known_on_gpu(tensor: torch.Tensor) -> bool:
    return tensor.layout == torch.strided and hasattr(tensor.untyped_storage(), "wavecheck_on_gpu")


def _on_cpu(factory: Callable[..., torch.Tensor], copies: bool) -> Callable[..., torch.Tensor]:
    @functools.wraps(factory)
    def create(*arguments: Any, **options: Any) -> torch.Tensor:
        if not is_gpu(options.get("device")):
            return factory(*arguments, **options)
        tensor = factory(*arguments, **{**options, "device": _CPU})
        return _move_to_gpu(tensor) if copies else _mark_on_gpu(tensor)

    return create


def _move_to_gpu(tensor: torch.Tensor, *arguments: Any, **options: Any) -> torch.Tensor:
    """A move copies, so that a kernel cannot change the host's original."""
    if not _known_on_gpu(tensor) and len(arguments) < 3:  # the third is `copy`
        options["copy"] = True
    return _mark_on_gpu(_to(tensor, _CPU, *arguments, **options))


def _move(tensor: torch.Tensor, *arguments: Any, **options: Any) -> torch.Tensor:
    if is_gpu(options.get("device")):
        del options["device"]
        return _move_to_gpu(tensor, **options)
    if arguments and is_gpu(arguments[0]):
        return _move_to_gpu(tensor, *arguments[1:], **options)
    if asked_by_script() and str(options.get("device", next(iter(arguments), ""))) == "cpu":
        options["copy"] = True
    return _to(tensor, *arguments, **options)


def _adapt_tensors() -> None:
    from . import devices

    torch.utils._device._device_constructors()  # it caches the originals, which modes are given
    for owner, names in ((torch, _FACTORIES), (torch.Tensor, _METHODS)):
        for name in names:
            setattr(owner, name, _on_cpu(getattr(owner, name), copies=name.startswith("as")))

    real_device = torch.Tensor.device.__get__

    def device(tensor: torch.Tensor) -> torch.device:
        real = real_device(tensor)
        return devices.current() if real == _CPU and asked_by_script() else real

    torch.Tensor.device = property(device)
    torch.Tensor.is_cuda = property(lambda tensor: tensor.is_cpu and asked_by_script())
    torch.Tensor.get_device = lambda _tensor: devices.current().index if asked_by_script() else -1
    torch.Tensor.to = _move
    torch.Tensor.cuda = lambda tensor, *_arguments, **_options: _move_to_gpu(tensor)
    torch.Tensor.cpu = lambda tensor, **options: _to(
        tensor, _CPU, copy=asked_by_script(), **options
    )
    torch.Tensor.pin_memory = lambda tensor, *_arguments: tensor.clone()


def _adapt_device_holders() -> None:
    enter = torch.utils._device.DeviceContext.__init__
    torch.utils._device.DeviceContext.__init__ = lambda context, device: enter(
        context, _CPU if is_gpu(device) else device
    )

    real_generator = torch.Generator

    class AnyGenerator(type(real_generator)):  # type: ignore[misc]
        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, real_generator)

        def __call__(cls, device: object = _CPU) -> Any:
            return real_generator(_CPU if is_gpu(device) else device)

    torch.Generator = AnyGenerator("Generator", (real_generator,), {"__module__": "torch._C"})


def install() -> None:
    if ON_CPU and importlib.util.find_spec("triton") is not None:
        from . import devices

        _adapt_tensors()
        _adapt_device_holders()
        devices.install()
