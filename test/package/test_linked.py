"""Instrumented sources, in an application that links libkcheck."""

import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent

SOURCE = """
    #include "put.h"
    #ifdef POCL_DEVICE_ADDRESS_BITS
    #include "never.h"
    #endif
    #include "put.h" /* Again, and
                        in vain. */
    kernel void k(global int *p) {
        put(p, get_global_id(0), VALUE);
    }
"""
PUT = (
    b"\xef\xbb\xbf#pragma once\r\n// caf\xe9\r\nvoid put(global int *p, int i, int v) { p[i] = v; }"
)
FOUND = "out-of-bounds in k at ./put.h:3\n"


@pytest.fixture(scope="session")
def program(prefix, tmp_path_factory):
    path = tmp_path_factory.mktemp("application") / "linked"
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", prefix / "lib/pkgconfig/kcheck.pc"], text=True
    )
    source = HERE / "linked_application.c"
    subprocess.run(["cc", "-Werror", source, "-o", path, *flags.split(), "-lOpenCL"], check=True)
    return path


@pytest.fixture
def linked(kcheck, program):
    """Runs the application with the libkcheck of an installation."""
    kcheck.write(SOURCE)
    kcheck.write(PUT, "put.h")
    kcheck.write("#undef VALUE\n#define VALUE 9", "never.h")

    def run(installation, *arguments, under=()):
        kcheck.environment["LD_LIBRARY_PATH"] = str(installation / "lib")
        return kcheck.bare([*under, program, *arguments])

    return run


def instrument(kcheck, *options):
    assert kcheck("instrument", "-DVALUE=7", "kernel.cl", "-o", "out.cl", *options).status == 0
    for name in "kernel.cl", "put.h", "never.h":
        (kcheck.folder / name).unlink()
    return kcheck.folder / "out.cl"


def test_findings_need_neither_clang_nor_the_command(kcheck, linked, runtime_only):
    path = instrument(kcheck, "--device=pocl", "--checks=bounds")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    outcome = linked(runtime_only, path, "-DVALUE=7 -DOTHER", "4", "5", "6")
    assert outcome.stdout == 2 * FOUND + "9 9 9 9, 2 calls, 0 unchecked\n"
    assert "kernel.cl:8:5: note: in `put`" in outcome.stderr
    assert outcome.stderr.endswith("1 error in 3 launches; checked bounds, printf and assert\n")


def test_a_heavy_launch_with_large_private_arrays(kcheck, linked, runtime_only):
    source = """
        kernel void k(global int *p) {
            int table[384], i = get_global_id(0);
            for (int k = 0; k < 384; k++) table[k] = k + VALUE;
            if (i < 4) p[i] = table[p[i] + i];
        }
    """
    kcheck.write(source)
    outcome = linked(runtime_only, instrument(kcheck, "--device=pocl"), "", "65536")
    assert outcome.stdout == "7 8 9 10, 0 calls, 0 unchecked\n", outcome.stderr


def test_a_misfit_is_explained_or_rewritten(kcheck, linked, runtime_only, prefix):
    plain = linked(runtime_only, "kernel.cl", "-I. -DVALUE=1", "4")
    assert "the source is not instrumented" in plain.stderr
    path = instrument(kcheck)
    outcome = linked(runtime_only, path, "", "4")
    assert outcome.stdout == "9 9 9 9, 0 calls, 1 unchecked\n"
    assert "for a device where POCL_DEVICE_ADDRESS_BITS is not defined" in outcome.stderr
    assert "builds with -DVALUE=8" in linked(runtime_only, path, "-D VALUE=8", "4").stderr
    outcome = linked(prefix, path, "", "5")
    assert outcome.stdout == FOUND + "9 9 9 9, 1 calls, 0 unchecked\n"
    assert "kernel.cl:8:5: note: in `put`" in outcome.stderr

    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:-3] + lines[-2:]))
    assert "the instrumented source is damaged" in linked(prefix, path, "", "4").stderr


def test_a_stored_source_of_another_release(linked, runtime_only, prefix):
    path = HERE.parent / "formats/instrumented-1.cl"
    outcome = linked(runtime_only, path, "", "4")
    assert outcome.stdout == "7 7 7 7, 0 calls, 1 unchecked\n"
    assert "another version of kcheck instrumented the source" in outcome.stderr
    assert linked(prefix, path, "", "5").stdout.startswith("out-of-bounds in k at fill.cl:2\n")


@pytest.mark.parametrize("copies", [1, 2])
def test_a_library_that_is_also_a_layer_checks_once(kcheck, linked, prefix, runtime_only, copies):
    path = instrument(kcheck, "--device=pocl")
    run = [prefix / "bin/kcheck", "run", "--json=report.json"]
    outcome = linked(prefix if copies == 1 else runtime_only, path, "", "5", under=run)
    assert outcome.stdout == FOUND + "9 9 9 9, 1 calls, 0 unchecked\n"
    assert (outcome.summary["launches"], outcome.findings[0]["count"]) == (1, 1)


def test_without_the_runtime_the_build_says_what_is_needed(kcheck):
    kcheck.write("kernel void k(global int *p) { p[4] = 1; }")
    kcheck("instrument", "kernel.cl", "-o", "out.cl")
    script = """
        program = build(open("out.cl").read())
        program.k(queue, (1,), None, empty_buffer(16))
        queue.finish()
    """
    command = kcheck.application(script)
    assert "link libkcheck ahead of libOpenCL" in kcheck.bare(command).stderr
    assert kcheck.run(command).kinds == ["out-of-bounds"]


def test_a_header_holds_the_same_bytes(kcheck):
    kcheck.write(b'kernel void k(void) { printf("?\\?/\xe9\\\\1\t"); } // ??!', "a b.cl")
    kcheck("instrument", "a b.cl", "-o", "plain.cl")
    kcheck("instrument", "a b.cl", "-o", "a.h", "--header", "text")
    kcheck.write(
        '#include "a.h"\n#include <stdio.h>\nint main(void) { fputs(text, stdout); }', "a.c"
    )
    build = [shutil.which("cc"), "-std=c99", "-Wall", "-pedantic", "-Werror", "a.c"]
    assert kcheck.bare(build).stderr == ""
    printed = subprocess.check_output(kcheck.folder / "a.out")
    assert printed == (kcheck.folder / "plain.cl").read_bytes()
