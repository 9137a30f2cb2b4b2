"""A pass means that the kernels which the user pointed at were checked."""

import pytest

GOOD = "// kcheck-launch: k global=1 p=[1]\nkernel void k(global int *p) { p[0] = 1; }\n"
BAD = GOOD.replace("p[0]", "p[1]")


def write_all(kcheck, files):
    for name, text in files.items():
        kcheck.write(text, name)


def test_strict_asks_for_a_launch_of_every_kernel(kcheck):
    source = GOOD + "kernel void added(void) {}"
    outcome = kcheck.check(source, "--strict")
    assert outcome.status == 2 and "`added`" in outcome.report["failures"][0]["message"]
    assert kcheck.check(source, "--strict", "--exclude-kernel=added").status == 0
    assert kcheck.check(source).status == 0


def test_kernels_that_a_conditional_leaves_out(kcheck):
    write_all(kcheck, {"good.cl": GOOD, "wide.cl": "#ifdef WIDE\nkernel void w(void) {}\n#endif"})
    for operand, status in (".", 0), ("wide.cl", 2):
        outcome = kcheck(operand)
        assert outcome.status == status and "conditionals leave them all out" in outcome.stderr
        assert "has no kernel" not in outcome.stderr
    kcheck.write("strict: true", ".kcheck.yml")
    assert (kcheck(".").status, kcheck(".", "-DWIDE").status) == (2, 0)
    kcheck.write("// kcheck-options: -DWIDE", "wide.h")
    outcome = kcheck.check('#include "wide.h"\n' + GOOD)
    assert outcome.status == 2 and "wide.h:1:20: error: kcheck reads no options" in outcome.stderr


def test_an_unclosed_comment_hides_no_kernel(kcheck):
    write_all(kcheck, {"good.cl": GOOD, "open.cl": "/* Note\nkernel void k(void) {}\n"})
    outcome = kcheck(".")
    assert outcome.status == 2 and "unterminated" in outcome.stderr


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("// kcheck: k global=1 p=[1]", "misspelt"),
        ("// kcheck k p=[1] global = 1", "misspelt"),
        ("// kcheck: -DHALO", "misspelt"),
        ("// # kcheck-launch k global=1 p=[1]", "misspelt"),
        ("#pragma kcheck launch k global=1 p=[1]", "misspelt"),
        (" # pragma kcheck_options -DHALO", "misspelt"),
        ("// kcheck-options: -DX\n// -D HALO // The border.", "the line above"),
        ("// kcheck-launch: k global=1 p=[1]\n// local = 1, 1", "the line above"),
        ('// kcheck-options: "-DX -DHALO"', "one option of several"),
        ('// kcheck-options: "-DX=1 -DHALO"', "one option of several"),
    ],
)
def test_a_directive_that_would_do_nothing_is_refused(kcheck, lines, message):
    outcome = kcheck.check(f"{lines}\n{GOOD}")
    assert outcome.status == 2 and message in outcome.stderr


def test_what_only_resembles_a_directive_passes(kcheck):
    lines = """
        // kcheck: passes with global=64
        // kcheck -DHALO kernel.cl
        // kcheck --launch 'k global=4 p=[4]' kernel.cl
        // #pragma kcheck is no directive.
        // kcheck-options: -DLOW="1 -DELTA" "-DSUM=1 + 2"
    """
    outcome = kcheck.check(lines + GOOD)
    assert outcome.status == 0 and "warning" not in outcome.stderr


def test_a_folder_stands_for_all_its_kernel_files(kcheck):
    checked = ["a.ocl", "b.CL", ".hidden/c.cl", "in-source/d.cl", "e.h"]
    others = [".git/x.cl", "build/copy.cl", "../elsewhere/f.cl"]
    write_all(kcheck, {f"src/{name}": BAD for name in checked + others})
    cache = "CMAKE_HOME_DIRECTORY:INTERNAL=" + str(kcheck.folder / "src/in-source")
    write_all(kcheck, {f"src/{name}/CMakeCache.txt": cache for name in ("build", "in-source")})
    kcheck.write(GOOD, "src/build/generated.cl")
    (kcheck.folder / "src/linked").symlink_to("../elsewhere")
    (kcheck.folder / "src/up").symlink_to("..")
    outcome = kcheck("--json=report.json", "src")
    found = {finding["locations"][0]["file"] for finding in outcome.findings}
    assert found == {f"src/{name}" for name in [*checked, "linked/f.cl"]}
    assert outcome.status == 1 and "left out 'src/build/generated.cl' in" in outcome.stderr
    assert kcheck("--strict", "src").status == 2
    assert kcheck("--hook", "src/a.ocl", "src/e.h").stderr.count("[out-of-bounds]") == 2


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ('#include "absent.h"\nint one(void) { return 1; }', 2),
        ("KERNEL void k(GLOBAL int *p) { if (!p) return; *p = 1; }", 2),
        ("DEFINE_SUM(float)", 2),
        ("void helper(void) {\nKERNEL void k() {}", 2),
        ("INLINE real twice(real x) { return 2 * x; }\nvoid clear(real *p) { *p = 0; }", 0),
    ],
)
def test_a_file_that_may_hide_a_kernel_has_to_compile(kcheck, text, status):
    write_all(kcheck, {"src/good.cl": GOOD, "src/part.cl": text})
    assert kcheck("src").status == kcheck("--hook", "src/part.cl").status == status
    assert kcheck("instrument", "src", "--output-dir=out").status == status
    assert kcheck("--strict", "src").status == 2
    kcheck.write(GOOD + '#if 0\n#include "part.cl"\n#endif', "src/good.cl")
    assert kcheck("--strict", "src").status == 0
