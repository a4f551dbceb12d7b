"""Holds the timing model against cycles that were measured on a GPU. docs/timing.md says how to use it."""

import argparse
import itertools
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SKIPPED = 77
# These notice drift: they lie just beyond what docs/timing.md reports. In percent, they are the mean errors,
# the worst, and the share of pairs whose faster member must be picked.
MEAN_LIMITS = {"GEMM": 5, "attention": 7.5}
WORST_LIMIT = 24
PICKED_LIMIT = 96
APART = 1.05
EMULATE = ("run", "--no-check", "--quiet", "--threads", "1", "--arch", "sm_90a")


@dataclass(frozen=True)
class Case:
    """A line of the file of measurements."""

    group: str
    source: str
    kernel: str
    size: str  # M x N x K, or queries x keys x heads x whether it is causal
    fingerprint: str = ""  # a line ends before this until it is measured
    cycles: int = 0
    sm_cycles: int = 0
    cta_cycles: int = 0

    @property
    def name(self) -> str:
        return f"{self.group}/{self.source}/{self.kernel}/{self.size}"

    @property
    def family(self) -> str:
        return "attention" if self.kernel.startswith("attention") else "GEMM"

    @property
    def problem(self) -> tuple[object, ...]:
        """What two variants must have in common to be rivals."""
        words = self.kernel.split("_")
        is_narrow = not {"e4m3", "e5m2", "s8", "fp8", "blockwise"}.isdisjoint(words)
        head = next((word for word in words if word.startswith("h")), "h128")
        return words[0], self.size, is_narrow, "tf32" in words, head

    @property
    def products(self) -> int:
        first, second, third, *_ = map(int, self.size.split("x"))
        return first * second * third * (256 if self.family == "attention" else 1)

    def with_figures(self, launch: dict[str, Any]) -> "Case":
        figures = {key: launch[key] for key in ("fingerprint", "cycles", "sm_cycles")}
        return replace(self, **figures, cta_cycles=launch["cta_cycles"]["mean"])


Pair = tuple[Case, Case]  # measured, and predicted


def read_cases(path: Path) -> list[Case]:
    rows = (line.split() for line in path.read_text().splitlines() if not line.startswith("#"))
    return [Case(row[0], row[1], row[2], row[3], "".join(row[4:5]), *map(int, row[5:])) for row in rows]


def write_cases(path: Path, cases: Sequence[Case], gpu: str) -> None:
    heading = (
        f"# tcemu-cycles 1: measured on an {gpu} by validate.py\n"
        "# group source kernel size fingerprint cycles sm_cycles cta_cycles\n"
    )
    lines = (" ".join(map(str, astuple(case)[: None if case.fingerprint else 4])) for case in cases)
    path.write_text(heading + "".join(f"{line}\n" for line in lines))


def program(batch: Sequence[Case], build: Path) -> list[str]:
    """The command that launches each case once."""
    first, external = batch[0], build / "build-external"
    if first.source == "cutlass":
        sizes = first.size.split("x")
        attends = first.family == "attention"
        path = external / "cutlass" / f"sm90_{first.kernel.removeprefix('gemm_')}"
        shape = "x".join([*sizes[:2], "128"]) if attends else first.size
        return [str(path), "--shape", shape, "--batch", sizes[2] if attends else "1"]
    words = [word for case in batch for word in (case.kernel, *case.size.split("x"))]
    if first.source == "ours":
        return [str(build / "tests/timing/workload"), *words]
    return [sys.executable, str(HERE / "triton_workload.py"), "launch", str(external / "timing"), *words]


def batches(cases: Sequence[Case]) -> Iterator[list[Case]]:
    """The cases that share a process."""

    def key(case: Case) -> str:
        return case.name if case.source == "cutlass" else case.kernel

    for _, batch in itertools.groupby(sorted(cases, key=key), key):
        yield list(batch)


def execute(command: Sequence[str], batch: Sequence[Case], build: Path) -> None:
    environment = os.environ | {
        "PYTHONPATH": str(build / "build-external/packages"),
        "PYTHONDONTWRITEBYTECODE": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    whole = ["tcemu", *command, "--", *program(batch, build)]
    done = subprocess.run(whole, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(whole)}\n{done.stdout}{done.stderr}")


def run(command: Sequence[str], batch: Sequence[Case], build: Path) -> tuple[list[Case], dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.json"
        execute([*command, "--json", str(path)], batch, build)
        report = json.loads(path.read_text())
    launches = report["launches"][-len(batch) :]
    return [case.with_figures(launch) for case, launch in zip(batch, launches, strict=True)], report


def measure(cases: Sequence[Case], options: argparse.Namespace) -> None:
    """The GPU runs one process at a time, for far longer than a count takes. So only their hosts overlap."""

    def count(batch: list[Case]) -> tuple[list[Case], dict[str, Any]]:
        return run(["bench", "--cycles", "--rounds", "15"], batch, options.build)

    known = {case.name: case for case in read_cases(options.file)}
    with ThreadPoolExecutor(options.jobs) as pool:
        for measured, report in pool.map(count, batches(cases)):
            known |= {case.name: case for case in measured}
            write_cases(options.file, list(known.values()), report["gpu"])


def predict(cases: Sequence[Case], options: argparse.Namespace) -> list[Pair]:
    command = [*EMULATE, "--profile", options.profile]
    with ThreadPoolExecutor(options.jobs) as pool:
        results = pool.map(lambda batch: run(command, batch, options.build)[0], batches(cases))
        predicted = {case.name: case for batch in results for case in batch}
    return [(case, predicted[case.name]) for case in cases]


def weigh(cases: Sequence[Case], build: Path) -> None:
    """Prints what --timing costs, in processor time."""

    def seconds(batch: list[Case], *options: str) -> float:
        before = os.times()
        execute([*EMULATE, *options], batch, build)
        after = os.times()
        return after.children_user + after.children_system - before.children_user - before.children_system

    ratios = []
    for batch in batches(cases):
        timed, untimed = seconds(batch, "--timing"), seconds(batch)
        ratios.append(timed / untimed)
        print(f"{batch[0].source + '/' + batch[0].kernel:50} {untimed:6.2f} s {ratios[-1]:5.2f}x", flush=True)
    print(f"timed to untimed: median {statistics.median(ratios):.2f}x, worst {max(ratios):.2f}x")


def error(pair: Pair, figure: str = "sm_cycles") -> float:
    return float(100 * (getattr(pair[1], figure) / getattr(pair[0], figure) - 1))


def picks(pairs: Sequence[Pair]) -> list[bool]:
    """For each two rivals that are far enough apart, whether the model has them in the right order."""
    return [
        fast[1].sm_cycles < slow[1].sm_cycles
        for fast, slow in itertools.permutations(pairs, 2)
        if fast[0].problem == slow[0].problem and fast[0].sm_cycles * APART < slow[0].sm_cycles
    ]


def sum_up(pairs: Sequence[Pair], worst_limit: float) -> bool:
    holds = True
    for family, limit in MEAN_LIMITS.items():
        members = [pair for pair in pairs if pair[0].family == family]
        for figure in ("sm_cycles", "cta_cycles", "cycles") if members else ():
            errors = [abs(error(pair, figure)) for pair in members]
            mean, worst = statistics.mean(errors), max(errors)
            print(f"  {family}, {len(members)} cases, {figure}: mean error {mean:.1f}%, worst {worst:.1f}%")
            holds &= figure != "sm_cycles" or (mean <= limit and worst <= worst_limit)
    if right := picks(pairs):
        print(
            f"  picks the faster in {sum(right)} of {len(right)} pairs ({100 * statistics.mean(right):.1f}%)"
        )
        holds &= 100 * statistics.mean(right) >= PICKED_LIMIT
    return holds


def plot(pairs: Sequence[Pair]) -> str:
    """An SVG picture, on logarithmic axes."""
    left, top, side, least, most = 70, 20, 480, 2_000, 160_000
    colours = {"ours": "#0072b2", "cutlass": "#009e73", "triton": "#d55e00"}

    def along(cycles: float) -> float:
        return round(side * math.log(cycles / least) / math.log(most / least), 1)

    def point(measured: float, predicted: float) -> str:
        return f"{left + along(measured):g},{top + side - along(predicted):g}"

    def mark(at: str, colour: str, *, is_square: bool, is_filled: bool) -> str:
        outline = "m-3,-3h6v6h-6z" if is_square else "m-3.2,0a3.2,3.2 0 1,0 6.4,0a3.2,3.2 0 1,0 -6.4,0"
        fill = colour if is_filled else "none"
        return f'<path d="M{at}{outline}" stroke="{colour}" fill="{fill}" opacity=".7"/>'

    def label(x: float, y: float, text: str, anchor: str = "middle") -> str:
        return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{text}</text>'

    parts = ['<rect width="570" height="550" fill="white"/>']
    for cycles in (2_000, 5_000, 10_000, 20_000, 50_000, 100_000):
        grid = f"M{point(cycles, least)}L{point(cycles, most)}M{point(least, cycles)}L{point(most, cycles)}"
        parts += [
            f'<path d="{grid}" stroke="#ddd"/>',
            label(left + along(cycles), top + side + 16, f"{cycles:,}"),
            label(left - 5, top + side - along(cycles) + 4, f"{cycles:,}", "end"),
        ]
    for ratio in (0.8, 1, 1.2):
        start, end = max(least, least / ratio), min(most, most / ratio)
        line = f"M{point(start, start * ratio)}L{point(end, end * ratio)}"
        parts.append(f'<path d="{line}" stroke="#777" stroke-dasharray="{0 if ratio == 1 else 4}"/>')
    for measured, predicted in pairs:
        at, is_square = point(measured.sm_cycles, predicted.sm_cycles), measured.family == "attention"
        parts.append(
            mark(at, colours[measured.source], is_square=is_square, is_filled=measured.group == "unseen")
        )
    key = [
        *((name, colours[name.lower()], False, True) for name in ("ours", "CUTLASS", "Triton")),
        ("GEMM or SwiGLU", "#444", False, True),
        ("attention", "#444", True, True),
        ("seen while the model was built", "#444", False, False),
    ]
    for row, (text, colour, is_square, is_filled) in enumerate(key):
        y = top + 16 + 17 * row
        parts += [
            mark(f"{left + 14},{y}", colour, is_square=is_square, is_filled=is_filled),
            label(left + 24, y + 4, text, "start"),
        ]
    parts += [
        label(left + side / 2, top + side + 40, "cycles of the busiest SM, measured (dashes: 20% off)"),
        f'<g transform="rotate(-90)">{label(-top - side / 2, 14, "predicted")}</g>',
    ]
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 570 550" width="570"'
    return "\n".join([opening, 'font-family="sans-serif" font-size="12">', *parts, "</svg>\n"])


def check(cases: Sequence[Case], options: argparse.Namespace) -> int:
    pairs = predict(cases, options)
    fresh = [pair for pair in pairs if pair[0].fingerprint == pair[1].fingerprint]
    for pair in pairs:
        stale = "" if pair in fresh else "  STALE: the kernel's PTX is not what was measured"
        print(f"{pair[0].name:72} {pair[0].sm_cycles:7} {pair[1].sm_cycles:7} {error(pair):+6.1f}%{stale}")
    if options.plot:
        options.plot.write_text(plot(fresh))
    if 2 * len(fresh) <= len(pairs):
        print("skipped: most kernels have changed, or come from another compiler; run this with --measure")
        return SKIPPED
    for group in sorted({pair[0].group for pair in fresh}):
        print(f"{group}:")
        sum_up([pair for pair in fresh if pair[0].group == group], options.worst)
    print("all:")
    return 0 if sum_up(fresh, options.worst) else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("patterns", nargs="*", default=["*"], help="of GROUP/SOURCE/KERNEL/SIZE")
    parser.add_argument("--file", type=Path, default=HERE / "h100.cycles")
    parser.add_argument("--measure", action="store_true", help="on the GPU, and rewrite the file")
    parser.add_argument("--cost", action="store_true", help="of a timed run, to an untimed one")
    parser.add_argument("--most-products", type=float, default=math.inf, help="leave larger cases out")
    parser.add_argument("--worst", type=float, default=WORST_LIMIT, help="the largest error that passes")
    parser.add_argument("--profile", default="h100")
    parser.add_argument("--plot", type=Path, help="write predicted against measured cycles as SVG")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_intermixed_args()
    options.build = options.build.resolve()
    cases = [
        case
        for case in read_cases(options.file)
        if case.products <= options.most_products and any(fnmatch(case.name, it) for it in options.patterns)
    ]
    cases = [case for case in cases if case.fingerprint or options.measure]
    if not cases:
        parser.error("no case matches" if options.measure else "no case that has been measured matches")
    if options.measure:
        measure(cases, options)
    elif options.cost:
        weigh(cases, options.build)
    else:
        return check(cases, options)
    return 0


if __name__ == "__main__":
    sys.exit(main())
