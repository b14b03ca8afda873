"""Tests of the Python part that need neither PyTorch nor Triton. KERNELS names a code object."""

import array
import ctypes
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from wavecheck_triton import hip
from wavecheck_triton.staging import Span, join_overlapping, on_device


def launch(kernel: str, threads: int, *addresses: int) -> None:
    module, function = ctypes.c_uint64(), ctypes.c_uint64()
    hip.call("hipModuleLoad", ctypes.byref(module), os.environb[b"KERNELS"])
    hip.call("hipModuleGetFunction", ctypes.byref(function), module, kernel.encode())
    values = [ctypes.c_uint64(address) for address in addresses]
    arguments = (ctypes.c_uint64 * len(values))(*map(ctypes.addressof, values))
    hip.call("hipModuleLaunchKernel", function, 1, 1, 1, threads, 1, 1, 0, 0, arguments, 0)


def span_of(name: str, numbers: "array.array[int]", *, pinned: bool = False) -> Span:
    start, count = numbers.buffer_info()
    return Span(start, start + count * numbers.itemsize, name, f"i{numbers.itemsize}", pinned)


def python(code: str, **variables: str) -> str:
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env={**os.environ, **variables}, text=True)


class Staging(unittest.TestCase):
    def test_only_spans_that_share_a_byte_join(self) -> None:
        spans = [
            Span(8, 16, "b"),
            Span(0, 9, "a"),
            Span(16, 20, "c"),
            Span(17, 18, "d", pinned=True),
        ]
        self.assertEqual(
            join_overlapping([*spans, Span(30, 30, "empty")]),
            [Span(0, 16, "a"), Span(16, 20, "c", pinned=True)],
        )

    def test_views_alias_and_results_return(self) -> None:
        numbers = array.array("i", [1, 2, 3, 4])
        whole = span_of("whole", numbers)
        half = Span(whole.start + 8, whole.end, "half")
        with on_device([half, whole]) as translate:
            self.assertNotEqual(translate(whole.start), whole.start)
            launch("add", 2, translate(half.start), translate(whole.start))
            launch("add", 2, translate(whole.start), translate(half.start))
        self.assertEqual(list(numbers), [5, 8, 4, 6])

    def test_a_stored_address_stays_valid(self) -> None:
        numbers = array.array("i", [1, 2])
        target = span_of("target", numbers, pinned=True)
        addresses = array.array("q", [target.start])
        table = span_of("table", addresses)
        with on_device([table, target]) as translate:
            launch("double_through", 2, translate(table.start))
        self.assertEqual(list(numbers), [2, 4])

    def test_an_error_is_raised(self) -> None:
        with self.assertRaisesRegex(RuntimeError, "hipSetDevice: invalid device"):
            hip.call("hipSetDevice", 99)


class Children(unittest.TestCase):
    def test_a_child_reaches_the_simulator(self) -> None:
        code = "from wavecheck_triton import hip; print(hip.query('hipGetDeviceCount'))"
        self.assertEqual(python(code, PYTHONPATH="/replaced"), "1\n")

    def test_other_programs_are_left_alone(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "sitecustomize.py").write_text("mine = 'ran'")
            Path(folder, "torch.py").write_text("")
            code = "import sitecustomize, sys; print(sitecustomize.mine, 'ctypes' in sys.modules)"
            self.assertEqual(python(code, PYTHONPATH=folder), "ran False\n")
            self.assertEqual(
                python("import torch; print('imported')", PYTHONPATH=folder), "imported\n"
            )


def overrun() -> None:
    numbers = array.array("i", [1, 2, 3])
    span = span_of("numbers", numbers)
    with on_device([span]) as translate:
        launch("add", 4, translate(span.start), translate(span.start))


if __name__ == "__main__":
    overrun() if sys.argv[1:] == ["overrun"] else unittest.main()
