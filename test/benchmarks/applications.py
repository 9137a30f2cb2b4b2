#!/usr/bin/python3
"""Times whole applications bare and under `kcheck run`, in turns, and prints the ratios.

Cold is a first run with every cache empty: the driver's, the application's and kcheck's. Warm is
the fastest of the runs after it. Under gdb, the bare run is under gdb too. A run counts only if
every launch was checked and the results are those of the bare run.
"""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
# gdb's notices would land in the middle of the application's lines.
GDB = shlex.split(
    "gdb -nx -batch -ex 'set print thread-events off' -ex 'set print inferior-events off'"
    " -ex run --args"
)
FILTERS = "unsharp_opencl,avgblur_opencl,sobel_opencl,nlmeans_opencl=r=3:p=3,transpose_opencl"


@dataclass
class Application:
    command: list[str]
    results: str  # Matches what it prints, less its timings.
    variables: dict[str, str] = field(default_factory=dict)


def python(script: str) -> list[str]:
    return ["/usr/bin/python3", str(HERE / "programs" / script)]


APPLICATIONS = {
    "clblast-axpy": Application(["clblast_test_xaxpy", "-q"], r"\d+ test\(s\).*"),
    "clblast-dot": Application(["clblast_test_xdot", "-q"], r"\d+ test\(s\).*"),
    "clfft": Application(shlex.split("clFFT-client -c -x 1024 -p 1"), r"\*+(?:PASS|FAIL)\*+"),
    "pyopencl": Application(python("pyopencl_algorithms.py"), r"^OK$"),
    "opencv": Application(python("opencv_filters.py"), r"^[a-z]+ \d+$"),
    "ffmpeg": Application(
        shlex.split(
            "ffmpeg -v warning -init_hw_device opencl=o:0.0 -filter_hw_device o -f lavfi"
            f" -i testsrc=s=66x50:d=0.08 -vf format=yuv420p,hwupload,{FILTERS},hwdownload,"
            "format=yuv420p -f framecrc -"
        ),
        r"^0, .*",
    ),
    "ufo": Application(
        shlex.split(
            "ufo-launch -q dummy-data width=64 height=64 number=2 init=1 ! fft dimensions=1"
            " ! filter ! ifft dimensions=1 ! median-filter ! blur ! transpose"
            " ! write filename=out.raw"
        ),
        r"(?!)",
        {"UFO_DEVICE_TYPE": "cpu"},
    ),
    "clpeak": Application(["clpeak", "--kernel-latency"], r"Kernel launch latency"),
}


@dataclass
class Run:
    seconds: float
    printed: str
    results: tuple[list[str], list[bytes]]


def interior(images: Path) -> bytes:
    """Of ufo's 64 by 64 floats. Its median filter leaves the edges unwritten."""
    pixels = np.fromfile(images, np.float32).reshape(-1, 64, 64)
    return pixels[:, 8:-8, 8:-8].tobytes()


class Sandbox:
    """A folder with caches of its own, in which an application runs bare or checked."""

    def __init__(self, folder: Path, application: Application, kcheck: Path | None) -> None:
        folder.mkdir()
        self.folder = folder
        self.application = application
        self.report = folder / "report.json"
        self.prefix = [str(kcheck), "run", "--json", str(self.report), "--"] if kcheck else []

    def run(self, debugger: list[str]) -> Run:
        command = [*self.prefix, *debugger, *self.application.command]
        variables = self.application.variables | {"XDG_CACHE_HOME": str(self.folder / "cache")}
        start = time.perf_counter()
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        seconds = time.perf_counter() - start
        if done.returncode not in ((0, 1) if self.prefix else (0,)):
            sys.exit(f"{shlex.join(command)} ended with {done.returncode}:\n{done.stderr}")
        if self.prefix:
            summary = json.loads(self.report.read_text())["summary"]
            if not summary["launches"] or summary["unchecked_launches"]:
                sys.exit(f"{shlex.join(command)} was not wholly checked:\n{done.stderr}")
        lines = re.findall(self.application.results, done.stdout, re.M)
        files = [interior(path) for path in sorted(self.folder.glob("*.raw"))]
        if not lines and not files:
            sys.exit(f"{shlex.join(command)} gave no results:\n{done.stdout}{done.stderr}")
        return Run(seconds, done.stdout, (lines, files))


def reported_latency(run: Run) -> float:
    return float(re.findall(r"latency : ([\d.]+) us", run.printed)[0])


def measure(name: str, kcheck: Path, debugger: list[str], rounds: int) -> tuple[float, float]:
    """The cold and the warm ratio."""
    with tempfile.TemporaryDirectory() as folder:
        bare = Sandbox(Path(folder, "bare"), APPLICATIONS[name], None)
        checked = Sandbox(Path(folder, "checked"), APPLICATIONS[name], kcheck)
        pairs = [(bare.run(debugger), checked.run(debugger)) for _ in range(1 + rounds)]
    if any(one.results != other.results for one, other in pairs):
        sys.exit(f"{name} gives other results under kcheck")
    cold = [run.seconds for run in pairs[0]]
    warm = [min(pair[side].seconds for pair in pairs[1:]) for side in (0, 1)]
    line = f"{name:14} cold {cold[0]:6.2f} s {cold[1] / cold[0]:5.2f}x"
    line += f"   warm {warm[0]:6.2f} s {warm[1] / warm[0]:5.2f}x"
    if name == "clpeak":
        latency = [min(reported_latency(pair[side]) for pair in pairs) for side in (0, 1)]
        line += f"   its own figure {latency[0]:.1f} us {latency[1] / latency[0]:.2f}x"
    print(line, flush=True)
    return cold[1] / cold[0], warm[1] / warm[0]


def measure_memory(build: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "add.cl")
        source.write_text("kernel void add(global int *out) { out[get_global_id(0)] += 1; }")
        steps = shlex.split("add=4 many 9999 memory many 190000 memory")
        application = [f"{build}/test/layer/example_application", "build", str(source), *steps]
        printed = subprocess.check_output([build / "bin/kcheck", "run", "--", *application])
    early, late = (int(pages) * os.sysconf("SC_PAGESIZE") / 2**20 for pages in printed.split())
    print(f"resident memory {early:.1f} MiB after 10,000 launches, {late:.1f} MiB after 200,000")


def main() -> None:
    known = [*APPLICATIONS, "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=known, help=f"of {', '.join(known)}")
    parser.add_argument("--build", type=Path, default=HERE.parent.parent / "build")
    parser.add_argument("--gdb", action="store_true", help="run both sides under gdb")
    parser.add_argument("--rounds", type=int, default=3, help="warm runs of each side")
    args = parser.parse_args()
    if unknown := set(args.names) - set(known):
        parser.error(f"there is no application {', '.join(sorted(unknown))}")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")

    build = args.build.resolve()
    ratios = [
        measure(name, build / "bin/kcheck", GDB if args.gdb else [], args.rounds)
        for name in args.names
        if name in APPLICATIONS
    ]
    if ratios:
        cold, warm = (statistics.geometric_mean(each) for each in zip(*ratios, strict=True))
        print(f"geometric mean: cold {cold:.2f}x, warm {warm:.2f}x")
    if "memory" in args.names:
        measure_memory(build)


if __name__ == "__main__":
    main()
