"""Makes Triton's AMD back end the active one, and stages the tensors of each launch."""

from __future__ import annotations

import os
import threading
from typing import Any

from triton import backends
from triton.backends.amd.driver import HIPDriver, HIPLauncher

from . import hip, staging, timing

_one_launch = threading.RLock()  # two copies of one storage would lose each other's writes


class StagingLauncher(HIPLauncher):
    """Runs a kernel to its end on copies of its CPU tensors."""

    def __init__(self, source: Any, metadata: Any) -> None:
        super().__init__(source, metadata)
        self.names = [str(name) for name in source.signature]

    def __call__(self, *words: Any) -> None:
        from . import tensors

        first = len(words) - len(self.names)
        launch, arguments = words[:first], words[first:]
        with _one_launch, staging.on_device(tensors.reachable(self.names, arguments)) as translate:
            super().__call__(*launch, *(tensors.with_addresses(a, translate) for a in arguments))


class SimulatedDriver(HIPDriver):
    def __init__(self) -> None:
        super().__init__()
        from . import cuda

        if cuda.ON_CPU:
            self.launcher_cls = StagingLauncher
            self.get_current_stream = lambda _device: 0

    @staticmethod
    def is_active() -> bool:
        return True


def install() -> None:
    os.environ["TRITON_LIBHIP_PATH"] = hip.LIBRARY
    for name, backend in backends.backends.items():
        if name == "amd":
            backends.backends[name] = backends.Backend(backend.compiler, SimulatedDriver)
        else:
            backend.driver.is_active = staticmethod(lambda: False)
    timing.install()
