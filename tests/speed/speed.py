"""`make speed`: measures the emulator beside its yardsticks, in one run. docs/speed.md has the method."""

import argparse
import hashlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

# NumPy reads these as it loads. OpenBLAS is to name its kernel, since an older one flatters us.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["OPENBLAS_VERBOSE"] = "2"

import numpy as np
from numpy.typing import NDArray

SIZE = 2048
MB = 1 << 20
HOPPER, BLACKWELL = "gemm_bf16_bf16_128x256", "gemm_bf16_bf16_128x256_2x1_sm100"
Floats = NDArray[np.float32]
Shape = tuple[int, int, int]
CUBE = (SIZE, SIZE, SIZE)


@dataclass(frozen=True)
class Job:
    command: tuple[str, ...]
    multiply_adds: int
    allocated: int  # bytes that the program itself asks for
    stdin: Path = Path(os.devnull)


@dataclass(frozen=True)
class Cost:
    wall: float
    processor: float
    peak: int
    digest: str


def bell(shape: tuple[int, int]) -> Floats:
    return np.random.default_rng(shape).standard_normal(shape, dtype=np.float32)


def wide(shape: tuple[int, int]) -> Floats:
    """As the weights of a softmax are."""
    return np.asarray(np.exp2(-20 * np.abs(bell(shape))), np.float32)


def widest(shape: tuple[int, int]) -> Floats:
    return np.ldexp(bell(shape), np.random.default_rng(0).integers(-132, 1, shape))


DATA: dict[str, Callable[[tuple[int, int]], Floats]] = {
    "bell": bell,
    "mostly zeros": lambda shape: np.where(bell(shape) > 0.7, bell(shape), np.float32(0)),
    "masked": lambda shape: np.tril(bell(shape)),
    "wide exponents": wide,
    "exponents down to the subnormal": widest,
}


def to_e4m3(values: Floats) -> bytes:
    """Scaling by 2^-8 puts its fields in those of an f16."""
    half = (values / 256).astype(np.float16).view(np.uint16)
    return (half >> 8 & 0x80 | half >> 7 & 0x7F).astype(np.uint8).tobytes()


def to_e2m1(values: Floats) -> bytes:
    codes = np.minimum(np.abs(values) * 3, 7).astype(np.uint8) | (values < 0).astype(np.uint8) << 3
    return np.asarray(codes[:, ::2] | codes[:, 1::2] << 4, np.uint8).tobytes()


def scales(values: Floats, block: int, one: int) -> bytes:
    return np.random.default_rng(0).integers(one - 3, one + 3, values.size // block, dtype=np.uint8).tobytes()


ENCODERS: dict[str, Callable[[Floats], bytes]] = {
    "bf16": lambda values: (values.view(np.uint32) >> 16).astype(np.uint16).tobytes(),
    "f16": lambda values: values.astype(np.float16).tobytes(),
    "tf32": lambda values: values.tobytes(),
    "e4m3": to_e4m3,
    "s8": lambda values: (values * 20).astype(np.int8).tobytes(),
    "mxfp8": lambda values: to_e4m3(values) + scales(values, 32, 127),
    "mxfp4": lambda values: to_e2m1(values) + scales(values, 32, 127),
    "nvfp4": lambda values: to_e2m1(values) + scales(values, 16, 0x38),
}
OTHER_KINDS = (
    "gemm_f16_f16_128x256_2x1",
    "gemm_tf32_f32_128x256_2x1",
    "gemm_e4m3_bf16_128x256",
    "gemm_s8_s32_128x256_2x1",
    "gemm_tf32_f32_128x256_2x1_sm100",
    "gemm_e4m3_bf16_128x256_2x1_sm100",
    "gemm_mxfp8_f32_128x128_sm100",
    "gemm_mxfp4_bf16_128x256_2x1_sm100",
    "gemm_nvfp4_bf16_128x256_2x1_sm100",
)


def sgemm_seconds() -> float:
    a, b, c, times = bell((SIZE, SIZE)), bell((SIZE, SIZE)), bell((SIZE, SIZE)), []
    for _ in range(5):
        start = time.process_time()
        np.matmul(a, b, out=c)
        times.append(time.process_time() - start)
    return statistics.median(times)


class Bench:
    def __init__(self, catalogue: str, naive: str, scratch: Path, repeats: int) -> None:
        self.catalogue, self.naive_program, self.scratch, self.repeats = catalogue, naive, scratch, repeats
        self.latest: dict[Job, Cost] = {}

    def gemm(
        self, kernel: str, *options: str, data: str = "bell", shape: Shape = CUBE, threads: int = 1
    ) -> Job:
        _, input_type, output_type, *_ = kernel.split("_")
        m, n, k = shape
        stdin = self.scratch / f"{input_type}-{output_type}-{data}-{m}x{n}x{k}"
        output_bytes = m * n * (4 if output_type.endswith("32") else 2)
        if not stdin.exists():
            encode = ENCODERS[input_type]
            stdin.write_bytes(encode(DATA[data]((m, k))) + encode(DATA[data]((n, k))) + bytes(output_bytes))
        arch = "sm_100a" if kernel.endswith("sm100") else "sm_90a"
        run = ("tcemu", "run", "--arch", arch, "--threads", str(threads), *options, "--")
        request = ("gemm", kernel, *map(str, (m, n, k, k, k, n, 0, 0)))
        return Job((*run, self.catalogue, *request), m * n * k, stdin.stat().st_size, stdin)

    def naive(self, side: str, m: int, n: int, k: int, *options: str) -> Job:
        run = ("tcemu", "run", "--threads", "1", *options, "--") if side == "device" else ()
        command = (*run, self.naive_program, side, str(m), str(n), str(k))
        return Job(command, m * n * k, 4 * (m * k + k * n + m * n))

    def once(self, job: Job, copies: int = 1) -> Cost:
        """Runs so many copies at once. GNU time gives the peak memory: our own child's would count ours."""
        outputs = [self.scratch / f"output{i}" for i in range(copies)]
        peak = self.scratch / "peak"
        for output in outputs:
            output.unlink(missing_ok=True)  # or freeing its pages would be timed
        start, children = time.perf_counter(), []
        for output in outputs:
            with job.stdin.open("rb") as stdin, output.open("wb") as stdout:
                command = ["time", "-f", "%M", "-o", str(peak), *job.command]
                children.append(subprocess.Popen(command, stdin=stdin, stdout=stdout))
        processor = 0.0
        for child in children:
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            processor += usage.ru_utime + usage.ru_stime
        wall = time.perf_counter() - start
        if any(child.returncode for child in children):
            sys.exit(f"this failed: {' '.join(job.command)}")
        digest = hashlib.sha256(outputs[0].read_bytes()).hexdigest()
        self.latest[job] = Cost(wall, processor, 1024 * int(peak.read_text()), digest)
        return self.latest[job]

    def in_turns(self, figure: Callable[[], float], yardstick: Callable[[], float]) -> float:
        """The median of their ratios. A machine's speed drifts, so each is taken beside the other."""
        return statistics.median(figure() / yardstick() for _ in range(self.repeats))

    def ratio(self, job: Job, yardstick: Job) -> float:
        """Of processor time for each multiply-add."""
        times = self.in_turns(lambda: self.once(job).processor, lambda: self.once(yardstick).processor)
        return times * yardstick.multiply_adds / job.multiply_adds

    def to_sgemm(self, job: Job) -> float:
        return self.in_turns(lambda: self.once(job).processor, sgemm_seconds)

    def share(self, together: Job, alone: Job, threads: int) -> float:
        """Of what as many runs of one thread get done."""
        return self.in_turns(
            lambda: self.once(alone, threads).wall / threads, lambda: self.once(together).wall
        )

    def require_same_bits(self, a: Job, b: Job) -> None:
        if self.latest[a].digest != self.latest[b].digest:
            sys.exit("the two results differ")


def show(work: str, figure: str, target: str = "", is_met: bool = True) -> None:
    print(f"{work:<66}{figure:>10}  {target}{'' if is_met else '  MISSED'}".rstrip(), flush=True)


def at_most(work: str, ratio: float, limit: float) -> None:
    show(work, f"{ratio:.2f}x", f"at most {limit:g}x", ratio <= limit)


def whole_gemm(bench: Bench) -> None:
    blas = np.show_config(mode="dicts")["Build Dependencies"]["blas"]
    show(f"sgemm of {blas['name']} {blas['version']}", f"{sgemm_seconds():.3f} s")
    for kernel in HOPPER, BLACKWELL:
        at_most(f"{kernel}, to sgemm", bench.to_sgemm(bench.gemm(kernel, "--no-check")), 7)


def other_kinds(bench: Bench) -> None:
    bf16 = bench.gemm(HOPPER, "--no-check")
    for kernel in OTHER_KINDS:
        at_most(f"{kernel}, to bf16", bench.ratio(bench.gemm(kernel, "--no-check"), bf16), 2)
    for data in list(DATA)[1:]:
        at_most(f"{data}, to a bell curve", bench.ratio(bench.gemm(HOPPER, "--no-check", data=data), bf16), 2)


def checked(bench: Bench) -> None:
    for kernel in HOPPER, BLACKWELL:
        at_most(
            f"{kernel}, checked to unchecked",
            bench.ratio(bench.gemm(kernel), bench.gemm(kernel, "--no-check")),
            2,
        )


def naive(bench: Bench) -> None:
    shape = (1000, 1000, 500)  # with a power of two, the loop would thrash its cache
    loop = bench.naive("host", *shape)
    kernel = bench.naive("device", *shape, "--no-check")
    at_most("naive kernel, to its loop", bench.ratio(kernel, loop), 5)
    bench.require_same_bits(kernel, loop)
    show("naive kernel, checked, to its loop", f"{bench.ratio(bench.naive('device', *shape), loop):.2f}x")


def threads(bench: Bench) -> None:
    shape = (5120, 5120, 5120)  # each of 16 threads has about as much to do as one has on CUBE
    alone = bench.gemm(HOPPER, "--no-check", shape=shape)
    for count in sorted({2, len(os.sched_getaffinity(0))} - {1}):
        together = bench.gemm(HOPPER, "--no-check", shape=shape, threads=count)
        share = bench.share(together, alone, count)
        bench.require_same_bits(together, alone)
        show(f"{count} threads, to as many runs of one", f"{share:.2f}", "at least 0.85", share >= 0.85)


def growth(bench: Bench) -> None:
    for name, small, large in (
        ("GEMM, checked", bench.gemm(HOPPER), bench.gemm(HOPPER, shape=(10 * SIZE, SIZE, SIZE))),
        (
            "naive kernel, checked",
            bench.naive("device", 1000, 4000, 1),
            bench.naive("device", 10000, 4000, 1),
        ),
    ):
        at_most(f"{name}: time for each unit of ten times the work", bench.ratio(large, small), 1.1)
        extra = bench.latest[large].peak - large.allocated
        show(f"{name}: memory beyond its own", f"{extra / MB:.0f} MB", "at most 256 MB", extra <= 256 * MB)


PARTS = {part.__name__: part for part in (whole_gemm, other_kinds, checked, naive, threads, growth)}


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogue_program")
    parser.add_argument("naive_program")
    parser.add_argument("--only", action="append", choices=PARTS, help="may be repeated")
    parser.add_argument("--repeats", type=int, default=3, help="pairs of runs to take the median of")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.catalogue_program, options.naive_program, Path(scratch), options.repeats)
        for name in options.only or PARTS:
            PARTS[name](bench)


if __name__ == "__main__":
    main(sys.argv[1:])
