"""Folders, the cache of results, fragments and .kcheck.yaml."""

import signal

import pytest

FILL = """
    #include "shared.h"
    // kcheck-launch: k global=1 p=@data.bin
    kernel void k(global int *p) { printf("%d\\n", p[AT]); }
"""


def test_only_unchanged_files_come_from_the_cache(kcheck):
    kcheck.environment["KCHECK_CACHE_DIR"] = str(kcheck.folder / ".cache")
    kcheck.write(FILL, "src/a.cl")
    kcheck.write("#define AT 0", "src/more/shared.h")
    kcheck.write(b"\x07\0\0\0", "src/data.bin")
    kcheck.write("element twice(element x) { return 2 * x; } // Not a kernel.", "src/fragment.cl")
    kcheck.write(
        'kernel void k(void) { printf("b\\n"); }\n// kcheck-launch: k global=1', "src/b.cl"
    )

    def check(*options):
        outcome = kcheck("src", "-Isrc/more", "--jobs=2", *options)
        cached = outcome.stderr.partition("the cache answered for ")[2][:1]
        return outcome.status, outcome.stdout, int(cached or 0)

    assert check() == (0, "7\nb\n", 0)
    assert check() == (0, "7\nb\n", 2)
    kcheck.write(b"\x08\0\0\0", "src/data.bin")
    assert check() == (0, "8\nb\n", 1)
    kcheck.write("#define AT 1", "src/shared.h")  # It comes ahead of the other.
    assert check() == (1, "0\nb\n", 1)
    assert check() == (1, "0\nb\n", 2)
    assert check("--suppressions", kcheck.write("out-of-bounds", "rules")) == (0, "0\nb\n", 2)
    assert check("--item=1") == (1, "", 0)
    assert check("--rerun") == (1, "0\nb\n", 0)


def test_a_named_fragment_passes_if_it_compiles_or_is_included(kcheck):
    files = [
        kcheck.write('typedef int T;\n#include "part.cl"\nkernel void k(void) {}', "a.cl"),
        kcheck.write("T one(void) { return 1; }", "part.cl"),
        kcheck.write("T two(void);", "part.h"),
        kcheck.write("#define MAKE(name) kernel void name(void) {}", "macros.cl"),
    ]
    outcome = kcheck(*files)
    assert outcome.status == 0 and outcome.stderr.count("has no kernel") == 3
    assert kcheck(*files[1:]).status == 2


def test_a_configuration_gives_options_by_path(kcheck):
    configuration = """
        \ufeffbuild-options: -I"include dir" -DN=1
        launch: k global=2 p=[1]
        paths:
          - match: src/wide/
            build-options: [-UN, -DN=2]
            strict: true
          - match: "**/vendor"
            skip: true
    """
    kcheck.write(configuration, ".kcheck.yaml")
    kcheck.write('#define SAY printf("%d\\n", N)', "include dir/say.h")
    for name in "src/a.cl", "src/wide/b.cl", "src/vendor/c.cl":
        kcheck.write("#include <say.h>\nkernel void k(global int *p) { SAY; *p = 1; }", name)
    kcheck.folder /= "src"
    outcome = kcheck(".")
    assert (outcome.status, outcome.stdout) == (1, "1\n1\n2\n2\n")
    outcome = kcheck("vendor/c.cl")
    assert (outcome.status, outcome.stdout) == (0, "1\n1\n")
    assert kcheck("a.cl", "--launch", "k global=1 p=[1]").stdout == "1\n"
    assert "'say.h' file not found" in kcheck("a.cl", "--config", "none").stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("strict: true\nchecks: [bounds", ".kcheck.yaml:"),
        ("strict: true\ncheck: bounds", ".kcheck.yaml:2:1: error: there is no key 'check'"),
        ("checks: [bounds, race]", "there is no check 'race'"),
        ("json: elsewhere.json", "there is no key 'json'"),
        ("strict: perhaps", "takes true or false"),
        ("paths:\n  - skip: true", "lacks 'match'"),
        ("timeout:", "takes a value"),
    ],
)
def test_a_mistake_in_a_configuration_is_pointed_out(kcheck, text, message):
    kcheck.write(text, ".kcheck.yaml")
    outcome = kcheck(kcheck.write("kernel void k(void) {}"))
    assert outcome.status == 2 and message in outcome.stderr


def test_an_interrupt_ends_every_file_and_still_reports(kcheck):
    kcheck.write("// kcheck-launch: k global=1 p=[1]\nkernel void k(global int *p) { p[1] = 1; }")
    for name in "x.cl", "y.cl", "z.cl":
        kcheck.write("kernel void k(global volatile int *p) { while (*p >= 0); }", name)
    options = ["--loop-cap=0", "--timeout=0", "--jobs=2", "--json=saved.json", "."]
    with kcheck.start(*options) as command:
        assert "[out-of-bounds]" in command.stderr.readline()
        command.terminate()
        command.stderr.read()
    assert command.returncode == 128 + signal.SIGTERM
    assert "out-of-bounds" in (kcheck.folder / "saved.json").read_text()
