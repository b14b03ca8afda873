"""Cuts benchmarks and autotuning short: a simulator's times say nothing of a GPU's."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from triton import testing
from triton.runtime.autotuner import Autotuner

from . import hip

MOST_CONFIGS = 4  # that one run tries for one key

_prune_configs = Autotuner.prune_configs
_bench = Autotuner._bench


def run_once(
    function: Callable[[], object],
    *_arguments: object,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
    **_options: object,
) -> float | list[float]:
    """Stands in for do_bench. Everything takes a millisecond."""
    function()
    if quantiles is not None and len(quantiles) > 1:
        return [1.0] * len(quantiles)
    return [1.0] if return_mode == "all" and quantiles is None else 1.0


def in_order_of_seed(tuner: Any, options: dict[str, Any]) -> list[Any]:
    """Seeds in a row try all the configurations. The first that can run wins."""
    configs = list(_prune_configs(tuner, options))
    step = MOST_CONFIGS if len(configs) > MOST_CONFIGS else 1
    first = (hip.SEED - 1) * step % max(len(configs), 1)
    tuner.wavecheck_tried, tuner.wavecheck_candidates = 0, len(configs)
    return configs[first:] + configs[:first]


def try_a_few(tuner: Any, *arguments: Any, **options: Any) -> list[float]:
    if tuner.wavecheck_tried == MOST_CONFIGS:
        count = tuner.wavecheck_candidates
        hip.warn(
            f"each seed tries {MOST_CONFIGS} of the {count} autotuning configurations of "
            f"{tuner.base_fn.__name__}; {math.ceil(count / MOST_CONFIGS)} seeds in a row try all"
        )
        return [math.inf] * 3
    times = _bench(tuner, *arguments, **options)
    if times == [math.inf] * 3:
        return [math.inf] * 3
    tuner.wavecheck_tried += 1
    return [1.0] * 3


def skip_disk_cache(_tuner: Any, _key: Any, _configs: Any, benchmark: Callable[[], None]) -> bool:
    """A real GPU must never read this choice back."""
    benchmark()
    return False


def install() -> None:
    testing.do_bench = testing.do_bench_cudagraph = run_once
    Autotuner.prune_configs = in_order_of_seed
    Autotuner._bench = try_a_few
    Autotuner.check_disk_cache = skip_disk_cache
