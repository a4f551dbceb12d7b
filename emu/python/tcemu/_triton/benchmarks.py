"""Autotuning and benchmarks, which repeat kernels for the sake of times that mean nothing here."""

import math
import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

import triton

from .._patches import Patches
from ..emulation import Emulation
from ..findings import call_site


class Trial(NamedTuple):
    config: Any
    runs: bool  # else it is only compiled and loaded, which shows whether it fits


trial: ContextVar[Trial | None] = ContextVar("trial", default=None)

_BENCHMARKERS = ("do_bench", "do_bench_cudagraph", "do_bench_proton", "do_bench_cudagraph_proton")


def run_once(
    fn: Callable[[], object], *arguments: Any, quantiles: Sequence[float] | None = None, **keywords: Any
) -> float | list[float]:
    """Takes the place of do_bench. The time is NaN."""
    fn()
    quantiles = quantiles or next((given for given in arguments if _are_numbers(given)), None)
    if quantiles and len(quantiles) > 1:
        return [math.nan] * len(quantiles)
    return [math.nan] if not quantiles and keywords.get("return_mode") == "all" else math.nan


def _are_numbers(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, int | float) for item in value)


class _Tuning:
    """Gives the first configuration that fits the best time, and the others none."""

    def __init__(self, autotune: str) -> None:
        self._first = int(autotune) if autotune.isdecimal() else 0
        self._runs_all = autotune == "all"
        self._unchosen: set[int] = set()  # tuners

    def prune_configs(self, original: Any, tuner: Any, keywords: Any) -> list[Any]:
        configs = list(original(tuner, keywords))
        first = self._first % max(len(configs), 1)
        self._unchosen.add(id(tuner))
        return configs[first:] + configs[:first]

    def bench(
        self, original: Any, tuner: Any, /, *arguments: Any, config: Any, **keywords: Any
    ) -> list[float]:
        is_choosing = id(tuner) in self._unchosen
        if not is_choosing and not self._runs_all:
            return [math.inf] * 3

        def succeed(kernel_call: Callable[[], None], **_quantiles: Any) -> list[float]:
            kernel_call()
            self._unchosen.discard(id(tuner))
            return [0.0 if is_choosing else math.inf] * 3

        with Patches() as patches:
            patches.set(tuner, "do_bench", succeed)
            patches.callback(trial.reset, trial.set(Trial(config, runs=not is_choosing)))
            return list(original(tuner, *arguments, config=config, **keywords))


def _tune_afresh(_tuner: Any, _key: Any, _configs: Any, tune: Callable[[], None]) -> bool:
    """What is chosen here must not be saved for a GPU to find."""
    tune()
    return False


def install(emulation: Emulation) -> None:
    def skip_report(_mark: Any, *_arguments: Any, **_keywords: Any) -> None:
        print(f"{call_site()}: note: tcemu skips this benchmark; --benchmarks runs it", file=sys.stderr)

    patches, tuning = emulation.patches, _Tuning(emulation.autotune)
    patches.wrap(triton.runtime.Autotuner, "prune_configs", tuning.prune_configs)
    patches.wrap(triton.runtime.Autotuner, "_bench", tuning.bench)
    patches.set(triton.runtime.Autotuner, "check_disk_cache", _tune_afresh)
    for name in _BENCHMARKERS:
        patches.wrap(
            triton.testing, name, lambda _original, *arguments, **keywords: run_once(*arguments, **keywords)
        )
    if not emulation.benchmarks:
        patches.set(triton.testing.Mark, "run", skip_report)
