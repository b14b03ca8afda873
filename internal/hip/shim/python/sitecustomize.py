"""Python imports this at start-up under `wavecheck run`.

It adapts PyTorch and Triton when they are imported, and leaves any other program alone. Every
Python 3 of the system reads it, so it uses no recent syntax.
"""

import importlib
import importlib.machinery
import importlib.util
import os
import sys

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

ADAPTERS = {"torch": "wavecheck_triton.cuda", "triton": "wavecheck_triton.driver"}


class AdaptAfterImport:
    """An import hook that lets the other finders do the finding."""

    def find_spec(
        self, name: str, path: "Sequence[str] | None", target: "ModuleType | None" = None
    ) -> "importlib.machinery.ModuleSpec | None":
        if name not in ADAPTERS:
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is None or not isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            return spec
        spec.loader = AdaptingLoader(name, spec.loader.path)
        return spec


class AdaptingLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: "ModuleType") -> None:
        super().exec_module(module)
        if hasattr(module, "__version__"):  # and not a user's own file of that name
            importlib.import_module(ADAPTERS[self.name]).install()


def run_hidden_sitecustomize() -> None:
    """Runs the user's or the distribution's file of this name, which this one hides."""
    here = os.path.dirname(__file__)
    spec = importlib.machinery.PathFinder.find_spec(__name__, [p for p in sys.path if p != here])
    if spec is not None and spec.loader is not None:
        sys.modules[__name__] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


sys.meta_path.insert(0, AdaptAfterImport())
run_hidden_sitecustomize()
