"""Drivers' variables, an unwritable home, colons in paths, and hosts that add to a file's text."""

import pytest
from conftest import BUILD

APPLICATION = BUILD / "test/layer/example_application"
SHIFTED = """
    // kcheck-launch: add global=4 out=[4]
    #ifndef SHIFT
    #define SHIFT 0
    #endif
    kernel void add(global int *out) { out[get_global_id(0) + (int)SHIFT] += 1; }
"""
SPILL = "\nkernel void add(global int *out) {\n    out[get_global_id(0) + 4] += 1;\n}\n"


def run_source(kcheck, name, *options):
    return kcheck.run([APPLICATION, "build", name, "add=4", "show"], *options)


def test_the_drivers_own_build_options_count(kcheck):
    kcheck.write(SHIFTED)
    for flags, status in ("", 0), ("-DSHIFT=1.5f", 1), ("-DSHIFT=0.5f", 0), ("", 0):
        kcheck.environment["POCL_EXTRA_BUILD_FLAGS"] = flags
        for outcome in kcheck("--json=report.json", "."), run_source(kcheck, "kernel.cl"):
            assert (outcome.status, outcome.report["unchecked"]) == (status, []), outcome.stderr


def test_pyopencls_cache_follows_the_drivers_options(kcheck):
    script = """
        program = build(open("kernel.cl").read())
        program.add(queue, (4,), None, buffer_of(bytes(16))).wait()
    """
    kcheck.write(SHIFTED)
    for flags, status in ("", 0), ("-DSHIFT=1.5f", 1):
        kcheck.environment["POCL_EXTRA_BUILD_FLAGS"] = flags
        assert kcheck.run(kcheck.application(script)).status == status


def test_any_variable_of_a_driver_makes_the_cache_miss(kcheck):
    kcheck.write(SHIFTED)
    kcheck.environment["KCHECK_CACHE_DIR"] = str(kcheck.folder / ".cache")
    kcheck(".")
    assert "the cache answered" in kcheck(".").stderr
    kcheck.environment["CL_CONFIG_USE_FAST_RELAXED_MATH"] = "1"
    assert "the cache answered" not in kcheck(".").stderr


def test_an_unwritable_home(kcheck):
    for name in "XDG_CACHE_HOME", "POCL_CACHE_DIR":
        kcheck.environment.pop(name, None)
    kcheck.environment["HOME"] = str(kcheck.folder / kcheck.write("", "file") / "home")
    assert kcheck.check(SHIFTED, "-DSHIFT=1").kinds == ["out-of-bounds"]


def test_colons_in_the_projects_path(kcheck):
    kcheck.folder /= "run-12:30"
    kcheck.write(SPILL)
    kcheck.write("out-of-bounds file=kernel.cl", "a:b.supp")
    kcheck.write("", "more.supp")
    outcome = run_source(kcheck, "kernel.cl", "--source-dir=.", "--suppressions=more.supp:a:b.supp")
    assert (outcome.status, outcome.summary["suppressed"]) == (0, 1), outcome.stderr
    kcheck.write("suppressions: [more.supp, 'a:b.supp']\nsource-dir: .", ".kcheck.yaml")
    assert run_source(kcheck, "kernel.cl").summary["suppressed"] == 1
    assert "'absent.supp'" in kcheck("kernel.cl", "--suppressions=absent.supp").stderr


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "\n\nconstant int added = 0;"),
        ("#define N 4\nint one(void) { return 1; }\n", "kernel void more(void) {}"),
    ],
)
def test_a_file_is_named_within_the_text_that_a_host_made(kcheck, before, after):
    kcheck.write(SPILL.replace("\n", "\r\n").encode(), "src/add.cl")
    outcome = run_source(kcheck, kcheck.write(before + SPILL.strip() + after), "--source-dir=src")
    at = outcome.findings[0]["locations"][0]
    assert (at["file"], at["line"], at["column"]) == (str(kcheck.folder / "src/add.cl"), 3, 5)


def test_naming_a_file_does_not_change_what_it_includes(kcheck):
    kcheck.write("#define AT 4", "at.h")
    kcheck.write("#define AT 0", "src/at.h")
    kcheck.write('#include "at.h"\nkernel void add(global int *out) { out[AT]++; }', "src/add.cl")
    kcheck.environment["POCL_EXTRA_BUILD_FLAGS"] = "-I."
    outcome = run_source(kcheck, "src/add.cl", "--source-dir=src")
    assert outcome.kinds == ["out-of-bounds"]
    assert outcome.findings[0]["locations"][0]["file"].endswith("src/add.cl")
