#!/usr/bin/python3
"""Shows how the rewriter's time grows when a source of each shape becomes four times as large."""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable

from measure import KCHECK


def kernel(body: str, before: str = "") -> str:
    return f"{before}\nkernel void k(global int *p, int x) {{\n{body};\n*p = x;\n}}\n"


def each(count: int, text: str) -> str:
    return "".join(text.replace("#", str(index)) for index in range(count))


def call_chain(count: int) -> str:
    links = (f"void f{i + 1}(global int *p) {{ f{i}(p + 1); }}\n" for i in range(count))
    return kernel(f"f{count}(p)", "void f0(global int *p) { *p = 1; }\n" + "".join(links))


SHAPES: dict[str, tuple[int, Callable[[int], str]]] = {
    "table": (100_000, lambda n: kernel("x = t[x]", f"constant int t[] = {{{each(n, '#,')}}};")),
    "statements": (2000, lambda n: kernel(each(n, "p[x + #] += x;\n"))),
    "one-line": (2000, lambda n: kernel(each(n, "p[x + #] += x;"))),
    "variables": (2000, lambda n: kernel(each(n, "global int *q# = p; p = q# + 1; *q# = x;\n"))),
    "loops": (1000, lambda n: kernel(each(n, "for (int i = 0; i != x; i++) p[i] = #;\n"))),
    "barriers": (1000, lambda n: kernel(each(n, "if (p[#]) barrier(CLK_GLOBAL_MEM_FENCE);\n"))),
    "labels": (1000, lambda n: kernel(each(n, "l#: if (p[#]--) goto l#;\n"))),
    "unassigned": (1000, lambda n: kernel(each(n, "int v#; if (p[#]) v# = x; x += v#;\n"))),
    "returns": (1000, lambda n: kernel(each(n, "if (p[get_local_id(0)]) return; barrier(1);\n"))),
    "kernels": (500, lambda n: each(n, "kernel void k#(global int *p) { p[1] = p[#]; }\n")),
    "calls": (500, call_chain),
    "sum": (2000, lambda n: kernel("x = x" + each(n, " + p[#]"))),
    "else-if": (2000, lambda n: kernel(each(n, "if (x == #) p[#] = 1; else\n"))),
    "subscripts": (200, lambda n: kernel("x = " + "p[" * n + "x" + "]" * n)),
    "nested-loops": (200, lambda n: kernel(each(n, "while (p[#]) {\n") + "x++;" + "}" * n)),
}


def seconds(source: str) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".cl") as file:
        file.write(source)
        file.flush()
        before = os.times()
        subprocess.run([KCHECK, "instrument", file.name, "-o", os.devnull], check=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=SHAPES, help=", ".join(SHAPES))
    for name in parser.parse_args().shapes:
        count, write = SHAPES[name]
        small, large = seconds(write(count)), seconds(write(4 * count))
        print(f"{name:14}{count:8}{small:7.2f} s{large:7.2f} s{large / small:6.1f}×", flush=True)


if __name__ == "__main__":
    main()
