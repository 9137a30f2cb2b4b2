"""--stats says what ran, for files and applications."""

import jsonschema
from conftest import HOST, SCHEMA

KERNELS = """
    // kcheck-launch: copy global=64 out=[64] in=[64]
    // kcheck-launch: copy global=128 out=[128] in=[128]
    // kcheck-launch: scatter global=64 out=[64]:uninit to=[64]:iota
    // kcheck-launch: scatter global=256 out=[256]:uninit to=[256]:iota
    // kcheck-launch: scatter global=65536 out=[65536] to=[65536]:iota
    int at(global const int *p) { return p[get_global_id(0)]; }
    kernel void copy(global int *out, global const int *in) {
        out[get_global_id(0)] = at(in) + at(in);
    }
    kernel void scatter(global int *out, global const int *to) { out[at(to)] = get_global_id(0); }
"""


def rows(outcome, status=0):
    assert outcome.status == status, outcome.stderr
    return {
        (row["kernel"], row["form"]): (row["launches"], row["accesses"], row["bytes"])
        for row in outcome.report["stats"]
    }


def accesses(proven=0, checked=0, unchecked=0):
    return {"proven": proven, "checked": checked, "unchecked": unchecked}


def sizes(cells=0, marks=0, written=0):
    return {"cells": cells, "marks": marks, "written": written}


def test_an_application_has_a_row_for_each_form_of_each_kernel(kcheck):
    outcome = kcheck.run([HOST, kcheck.write(KERNELS)], "--stats")
    jsonschema.validate(outcome.report, SCHEMA)
    assert rows(outcome) == {
        ("copy", "as-written"): (2, accesses(proven=2), sizes(written=512)),
        ("scatter", "instrumented"): (2, accesses(checked=2), sizes(3072, 1024, 1024)),
        ("scatter", "variant"): (1, accesses(1, 1), sizes(cells=786432, written=262144)),
    }
    table = [line.split()[:9] for line in outcome.stderr.splitlines()]
    assert ["scatter", "variant", "1", "1", "1", "0", "786,432", "0", "262,144"] in table

    (kcheck.folder / "report.json").rename(kcheck.folder / "saved.json")
    twice = rows(kcheck("report", "--json=report.json", "saved.json", "saved.json"))
    assert twice == {key: (2 * count, *rest) for key, (count, *rest) in rows(outcome).items()}


def test_nothing_is_proven_without_proofs_nor_in_a_files_small_launch(kcheck):
    expected = {("copy", "instrumented"): (2, accesses(checked=2), sizes(written=512))}
    options = "--stats", "--kernel=copy"
    assert rows(kcheck.check(KERNELS, *options)) == expected
    assert rows(kcheck.run([HOST, "kernel.cl"], "--no-proofs", *options)) == expected
    unasked = kcheck.check(KERNELS, "--kernel=copy")
    assert "stats" not in unasked.report and "proven" not in unasked.stderr


def test_what_goes_unchecked_is_counted(kcheck):
    outcome = kcheck.check(KERNELS, "--stats", "--kernel=copy", "--checks=loops")
    assert rows(outcome)["copy", "instrumented"][1] == accesses(unchecked=2)
    recursive = """
        // kcheck-launch: k global=1 out=[1]
        int f(int n) { return n > 0 ? f(n - 1) : 0; }
        kernel void k(global int *out) { *out = f(0); }
    """
    outcome = kcheck.run([HOST, kcheck.write(recursive)], "--stats")
    assert rows(outcome, status=2) == {("k", "unchecked"): (1, accesses(), sizes())}
