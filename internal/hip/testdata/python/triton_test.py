"""What Triton scripts written for a real GPU do. pytest runs this under `wavecheck run`."""

import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
import triton
import triton.language as tl

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


@triton.jit
def add(x: tl.tensor, y: tl.tensor, out: tl.tensor, n: tl.tensor, block: tl.constexpr) -> None:
    i = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(out + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


def doubled(x: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(x)
    add[(triton.cdiv(x.numel(), 64),)](x, x, out, x.numel(), 64)
    return out


@pytest.mark.parametrize("dtype", [torch.int8, torch.int64, torch.bfloat16, torch.float64])
@pytest.mark.parametrize("device", ["cuda", "cuda:0", 0, torch.device("cuda")])
def test_types_and_devices(dtype: torch.dtype, device: object) -> None:
    x = torch.arange(50, device=device).to(dtype)
    assert x.is_cuda
    assert x.device == torch.device("cuda", torch.cuda.current_device())
    with torch.cuda.device(x.device), torch.cuda.stream(torch.cuda.Stream()):
        torch.testing.assert_close(doubled(x), 2 * x)
    torch.cuda.synchronize()


def test_moves_copy() -> None:
    host = torch.ones(4)
    x = host.cuda()
    before = x.cpu()
    assert x.to("cuda") is x
    add[(1,)](x, x, x, 4, 64)
    assert (host.tolist(), before.tolist(), x.tolist()) == ([1] * 4, [1] * 4, [2] * 4)


def test_views_alias() -> None:
    x = torch.arange(8.0, device="cuda")
    add[(1,)](x[:4], x[4:], x[4:], 4, 64)
    assert x.tolist() == [0, 1, 2, 3, 4, 6, 8, 10]
    array = np.ones(8, np.float32)
    first, second = torch.from_numpy(array), torch.from_numpy(array[4:])
    add[(1,)](first, first, second, 4, 64)
    assert array.tolist() == [1] * 4 + [2] * 4


@triton.jit
def sum_rows(table: tl.tensor, out: tl.tensor, rows: tl.constexpr) -> None:
    total = tl.zeros([4], tl.float32)
    for row in range(rows):
        total += tl.load(tl.load(table + row).to(tl.pointer_type(tl.float32)) + tl.arange(0, 4))
    tl.store(out + tl.arange(0, 4), total)


def test_table_of_pointers() -> None:
    rows = [torch.full((4,), float(i), device="cuda") for i in range(3)]
    out = torch.empty(4, device="cuda")
    sum_rows[(1,)](torch.tensor([row.data_ptr() for row in rows], device="cuda"), out, 3)
    assert out.tolist() == [3] * 4


@triton.jit
def copy_pair(pair: tl.tensor, _unused: tl.tensor) -> None:
    tl.store(pair[1], tl.load(pair[0]))


def test_tuples_none_and_reinterpret() -> None:
    x, out = torch.tensor([-1], dtype=torch.int32).cuda(), torch.zeros(1, dtype=torch.int64).cuda()
    copy_pair[(1,)]((triton.reinterpret(x, tl.uint32), out), None)
    assert out.item() == 2**32 - 1


class Double(torch.autograd.Function):
    @staticmethod
    def forward(_context: object, x: torch.Tensor) -> torch.Tensor:
        return doubled(x)

    @staticmethod
    def backward(_context: object, gradient: torch.Tensor) -> torch.Tensor:
        return doubled(gradient.contiguous() + torch.zeros(1, device=gradient.device))


def test_modules_autograd_and_optimisers() -> None:
    layer = torch.nn.Linear(4, 4, device="cuda").to("cuda").cuda()
    generator = torch.Generator(device="cuda").manual_seed(1)
    with torch.device("cuda"):
        x = torch.randn(2, 4, generator=generator)
    Double.apply(layer(x)).sum().backward()
    assert layer.bias.grad.tolist() == [4] * 4
    torch.optim.Adam(layer.parameters()).step()


@triton.autotune(
    [triton.Config({"_block": 2**i}) for i in range(4, 10)],
    key=[],
    reset_to_zero=["total"],
    cache_results=True,
)
@triton.jit
def count(total: tl.tensor, _block: tl.constexpr) -> None:
    tl.atomic_add(total, 1)


def test_autotuning_and_benchmarks() -> None:
    total = torch.zeros(1, dtype=torch.int32, device="cuda")
    count[(3,)](total)
    assert total.item() == 3
    triton.testing.do_bench(lambda: count[(3,)](total), rep=10_000)
    assert total.item() == 6
    assert not list(Path(triton.knobs.cache.dir).rglob("count.autotune.json"))


def test_threads() -> None:
    x, results = torch.ones(4, device="cuda"), []
    thread = threading.Thread(target=lambda: results.append(doubled(x)))
    thread.start()
    thread.join()
    assert results[0].tolist() == [2] * 4


def test_subprocess() -> None:
    subprocess.run([sys.executable, __file__, "64"], check=True)


if __name__ == "__main__":
    values = torch.ones(64, device="cuda")
    add[(2,)](values, values, torch.empty(128, device="cuda"), int(sys.argv[1]), 64)
