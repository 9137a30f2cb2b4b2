"""Each cell of the matrix runs the form that it is named for."""

import pytest
from matrix import CELLS, Cell

SOURCE = """\
// kcheck-launch: copy global=4 out=[4] in=[4]:iota
// kcheck-launch: gather global=4 out=[4] in=[4]:iota
kernel void copy(global int *out, global const int *in) { out[get_global_id(0)] = in[0]; }
kernel void gather(global int *out, global const int *in) { out[get_global_id(0)] = in[in[1]]; }
"""
PROVEN = {
    "file": ["variant", "variant"],
    "application": ["as-written", "variant"],
    "instrumented": ["as-written", "instrumented"],
}


@pytest.mark.parametrize("cell", CELLS, ids=str)
def test_form(kcheck, cell, runtime_only):
    # PoCL keeps a folder for each program that it builds.
    kcheck.environment["POCL_CACHE_DIR"] = str(kcheck.folder / "pocl")
    outcome = cell.run(kcheck, SOURCE, runtime_only)
    forms = [row["form"] for row in sorted(outcome.report["stats"], key=lambda row: row["kernel"])]
    assert forms == (PROVEN[cell.route] if cell.form == "proven" else ["instrumented"] * 2)
    if cell.route != "file" and cell.form != "proven":
        # The original and the quick form are always built, and the tuned form only if it runs.
        built = list((kcheck.folder / "pocl").rglob("program.bc"))
        assert len(built) == (2 if cell.form == "quick" else 3)


def test_the_large_form_moves_checks_out_of_line(kcheck):
    usual, large = (
        kcheck("instrument", kcheck.write(Cell("file", form).text(SOURCE)), "-o", "-").stdout
        for form in ("tuned", "large")
    )
    assert "#define KC_MANY_SITES" in large
    assert "#define KC_MANY_SITES" not in usual
    assert large.count("KC_NOINLINE ") > usual.count("KC_NOINLINE ")
