"""However an editor saved a kernel, and wherever, its findings are the same."""

import pytest

SOURCE = b"""\
// kcheck-launch: k global=4 local=4 out=[3]
#include "near.h"
#define PUT(i, value) \\
    out[i] = value
/* NOTE
   NOTE */
kernel void k(global int *out) {
    local int last;
#pragma unroll
    for (int i = 0; i < 2; i++) // NOTE
        last = get_local_id(0);
    PUT(get_global_id(0), last_of(out));
}
// The end.
"""
HEADER = b"// NOTE\nint last_of(global int *p) {\n    return p[-1];\n}\n"
FINDINGS = [
    ("data-race", "kernel.cl", 11, 9),
    ("out-of-bounds", "kernel.cl", 12, 5),
    ("out-of-bounds", "near.h", 3, 12),
]
MARK = b"\xef\xbb\xbf"

# Each is a folder's name, and what becomes of a file's bytes.
SAVED = {
    "CR LF": lambda text: MARK + text.replace(b"\n", b"\r\n").replace(b"NOTE", "ядро".encode()),
    'lone "CR"': lambda text: text.replace(b"\n", b"\r").rstrip(),
    "d'été 核\\%s": lambda text: text.replace(b"NOTE", b"d\xe9j\xe0 \xff").rstrip(),
    "tabs\t$(x)": lambda text: text.replace(b"    ", b"\t \t ").replace(b"\\\n", b"\\ \r\n"),
}

# It passes the bytes on as they are, as a C program does.
APPLICATION = """
program = cl.Program(context, open(sys.argv[1], "rb").read()).build("-I.", cache_dir=False)
program.k(queue, (4,), (4,), empty_buffer(12)).wait()
"""


def places(outcome):
    firsts = ((each["kind"], each["locations"][0]) for each in outcome.findings)
    return sorted((kind, at["file"], at["line"], at["column"]) for kind, at in firsts)


@pytest.fixture(params=SAVED)
def folder(request, kcheck):
    for name, text in {"kernel.cl": SOURCE, "near.h": HEADER}.items():
        kcheck.write(SAVED[request.param](text), f"{request.param}/{name}")
    return request.param


def test_as_a_file(kcheck, folder):
    outcome = kcheck("--json", "report.json", "--checks=bounds,races", f"{folder}/kernel.cl")
    wanted = [(kind, f"{folder}/{name}", *at) for kind, name, *at in FINDINGS]
    assert places(outcome) == wanted, outcome.stderr
    assert "return p[-1];\n" in outcome.stderr and "\r" not in outcome.stderr


def test_through_an_application(kcheck, folder):
    (kcheck.folder / folder / "near.h").rename(kcheck.folder / "near.h")
    command = [*kcheck.application(APPLICATION), f"{folder}/kernel.cl"]
    outcome = kcheck.run(command, "--checks=bounds,races", "--source-dir", folder)
    found = [(kind, file.split("/")[-1], *at) for kind, file, *at in places(outcome)]
    assert sorted(found) == FINDINGS, outcome.stderr
    assert any(file.endswith(f"{folder}/kernel.cl") for _, file, *_ in places(outcome))
