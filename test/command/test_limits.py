"""A source past a limit is refused by name, within a cap on memory and processor time."""

import os

import pytest
from conftest import HOST

LAUNCH = "// kcheck-launch: k global=1 p=[1]\n"


def kernel(body, before=""):
    return f"{LAUNCH}{before}\nkernel void k(global int *p) {{ int x = *p; {body}; *p = x; }}\n"


def doubling(first, levels):
    lines = (f"#define M{level + 1} M{level} M{level}\n" for level in range(levels))
    return f"#define M0 {first}\n{''.join(lines)}"


def capped(kcheck, *arguments, gibibytes=3):
    return kcheck.bare(["prlimit", f"--as={gibibytes << 30}", "--cpu=20", kcheck.path, *arguments])


TOKENS = "expands to more than the limit of 4000000 tokens"
STEPS = "expanding its macros takes more than the limit of 16000000 steps"
DEPTH = "nest deeper than the limit of 10000, at kernel.cl:"
PASTE = "#define JOIN(a) a##a\n#define F(a) JOIN(a)"
BEYOND = {
    "macro that doubles": (kernel("M40", doubling("; ; ; ;", 40)), TOKENS),
    "empty macro that doubles": (kernel("M40", doubling("", 40)), STEPS),
    "argument that doubles": (kernel("F(" * 40 + ";" + ")" * 40, "#define F(a) a a"), STEPS),
    "name that doubles": (kernel("F(" * 40 + "x" + ")" * 40, PASTE), STEPS),
    "parentheses": (kernel("(" * 1000 + "x" + ")" * 1000), "brackets nest deeper than the limit"),
    "blocks": (kernel("{" * 100_000 + "}" * 100_000), "limit of 1000, at kernel.cl:3"),
    "sum": (kernel("x = x" + " + x" * 10_001), DEPTH),
    "endless sum": (kernel("x = x" + " + x" * 1_000_000), DEPTH),
    "negations": (kernel("x = " + "!" * 1_000_000 + "x"), DEPTH),
    "commas": (kernel("x++" + ", x++" * 100_000), DEPTH),
    "else if": (kernel("if (x) x++; else " * 100_000), DEPTH),
    "condition": (kernel("", "#if " + "(" * 2_000_000), DEPTH),
    "itself": (kernel("", '#include "kernel.cl"\n' * 2), "#include nested too deeply"),
}


@pytest.mark.parametrize("name", BEYOND)
def test_source_past_a_limit(kcheck, name):
    source, message = BEYOND[name]
    outcome = capped(kcheck, "instrument", kcheck.write(source), "-o", "out.cl")
    assert outcome.status == 2 and message in outcome.stderr, outcome.stderr[:1000]


def test_includes_past_a_limit(kcheck):
    for level in range(40):
        kcheck.write(f'#include "{level + 1}.h"\n' * 2, f"{level}.h")
    kcheck.write("", "40.h")
    kcheck.write(b" " * (32 << 20), "large.h")
    os.mkfifo(kcheck.folder / "pipe.h")
    for header, message in {
        "0.h": "more than the limit of 100000 #includes",
        "large.h": "larger than the limit of 32 MiB",
        "pipe.h": "a device or pipe that may never end",
    }.items():
        source = kcheck.write(kernel("", f'#include "{header}"'))
        outcome = capped(kcheck, "instrument", source, "-o", "out.cl")
        assert outcome.status == 2 and message in outcome.stderr, outcome.stderr


@pytest.mark.parametrize(
    "body",
    ["(" * 999 + "x" + ")" * 999, "x = x" + " + x" * 9990, "x = " + "~" * 9990 + "x"],
    ids=["parentheses", "sum", "negations"],
)
def test_source_just_within_a_limit(kcheck, body):
    outcome = capped(kcheck, "instrument", kcheck.write(kernel(body)), "-o", "-")
    assert outcome.status == 0 and "kc_body_k" in outcome.stdout, outcome.stderr


def test_running_out_of_memory_is_a_refusal(kcheck):
    source = kcheck.write(BEYOND["argument that doubles"][0])
    outcome = capped(kcheck, "instrument", source, "-o", "-", gibibytes=1)
    assert outcome.status == 2 and "not enough memory to rewrite it" in outcome.stderr


def test_a_file_is_refused_before_the_driver_sees_it(kcheck):
    source, message = BEYOND["name that doubles"]
    outcome = capped(kcheck, kcheck.write(source), gibibytes=16)
    assert outcome.status == 2 and message in outcome.stderr, outcome.stderr


def test_an_application_goes_on_unchecked(kcheck):
    command = [HOST, kcheck.write(kernel("x += 7", f"/*{' ' * (32 << 20)}*/"))]
    outcome = kcheck.run(command)
    assert outcome.status == 2 and outcome.summary["unchecked_launches"] == 1
    assert "larger than the limit of 32 MiB" in outcome.report["unchecked"][0]["reason"]
    assert outcome.stdout.split('"buffers"')[1] == kcheck.bare(command).stdout.split('"buffers"')[1]
