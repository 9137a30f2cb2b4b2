"""What ten times the work-items, ten times the source, and many accesses in one kernel cost."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from input_size import each
from measure import Measurement, bare, checked, host, shadow_bytes

# An index that the proofs can follow, and one that comes out of memory.
INDICES = {"proven": "i", "checked": "order[i]"}

TEN_LINES = """float helper#(global const float *row, int n) {
  float sum = #;
  for (int j = 0; j < n; j++)
    sum += row[j] * row[n - 1 - j];
  return sum;
}
kernel void rows#(global float *out, global const float *in, int n) {
  int i = get_global_id(0);
  out[i] = helper#(in + i * n, n);
}
"""


@contextmanager
def saved(source: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernel.cl")
        path.write_text(source)
        yield path


def moves(items: int, index: str, count: int) -> str:
    """Each work-item has a row of its own, and makes two accesses for each of `count`."""
    size = items * count
    return f"""
// kcheck-launch: k global={items} local=64 out=[{size}] in=[{size}]:rand order=[{items}]:iota
kernel void k(global float *out, global const float *in, global const int *order) {{
  int i = get_global_id(0), row = {index} * {count};
{each(count, "  out[row + #] = in[row + #] * #;" + os.linesep)}}}
"""


def growth(what: str, runs: list[Measurement], size: Callable[[Measurement], float]) -> str:
    small, large = map(size, runs)
    return f"{what} {large / small:5.1f}x" if small else f"{what} {large:.0f} B"


def grow_launch(kcheck: Path) -> None:
    print("From 409,600 work-items to 4,096,000:")
    for name, index in INDICES.items():
        runs = []
        for items in 409_600, 4_096_000:
            with saved(moves(items, index, 1)) as kernel:
                runs.append(checked(kcheck, host(kernel, 7), "--strict", "--stats"))
        time = growth("time", runs, lambda run: run.told["seconds"])
        memory = growth("peak memory", runs, lambda run: run.peak_bytes)
        shadow = growth("shadow", runs, lambda run: max(map(shadow_bytes, run.stats)))
        print(f"  {name:10}{time}   {memory}   {shadow}")


def grow_source(kcheck: Path) -> None:
    runs = []
    for lines in 1000, 10_000:
        with saved(each(lines // 10, TEN_LINES)) as source:
            command = [str(kcheck), "instrument", str(source), "-o", os.devnull]
            tries = [bare(command, {"KCHECK_CACHE_SIZE": "0"}) for _ in range(3)]
        runs.append(min(tries, key=lambda run: run.seconds))
    time = growth("time", runs, lambda run: run.seconds)
    memory = growth("peak memory", runs, lambda run: run.peak_bytes)
    print(f"Rewriting, from 1,000 lines to 10,000: {time}   {memory}")
    print(f"10,000 lines take {runs[1].seconds:.2f} s")


def first_launch(kcheck: Path | None, kernel: Path) -> float:
    """With the driver's cache empty, and kcheck's."""
    with tempfile.TemporaryDirectory() as cache:
        command, cold = host(kernel, 1), {"XDG_CACHE_HOME": cache}
        run = (
            checked(kcheck, command, "--strict", variables=cold) if kcheck else bare(command, cold)
        )
    return float(run.told["first_seconds"])


def time_build(kcheck: Path) -> None:
    print("Build and first launch:")
    for name, index in INDICES.items():
        for accesses in 100, 1000:
            with saved(moves(256, index, accesses // 2)) as kernel:
                plain, under_kcheck = first_launch(None, kernel), first_launch(kcheck, kernel)
            print(f"  {name:8}{accesses:5} accesses{plain:7.2f} s bare{under_kcheck / plain:7.2f}x")
