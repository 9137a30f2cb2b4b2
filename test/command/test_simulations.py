"""Oclgrind's simulation files, against oclgrind-kernel itself."""

import pytest

SOURCE = """
    typedef struct { int a; float b; } pair;
    kernel void each(global int *sums, global float *halves, constant uchar *bytes, local int *room,
                    global char *small, global ulong *wide, global double *fine, global int *none,
                    global short2 *later, float4 scale, pair both, global float *odd) {
        size_t i = get_global_id(0) + 2 * get_global_id(1);
        room[get_local_id(0)] = bytes[i];
        sums[i] += room[get_local_id(0)] + get_work_dim() + (none == 0) + both.a;
        halves[i] *= scale.z;
        later[i] = (short2)(-1, i);
    }
    kernel void copy(global int *to, global int *from) { to[get_global_id(0)] = from[0]++; }
"""

EVERYTHING = """
    kernel.cl  # The source.
    each
    2 2 1   2 1 1
    <size=16 range=10:-3:1 dump>
    <dump size=16 range=0.25:0.5:1.75>
    <size=4 hex> ff 0x10
    # A comment between values.
    a 0
    <size=8>
    <size=3 dump hex>
    7f 0 -2
    <size=16 fill=18446744073709551615 dump ro>
    <size=24 dump hex> 1e-7 -1234567.5 0.1
    <null>
    <size=16 noinit wo dump>
    <size=16> 1 2 3 4
    <size=8 int> 5 0
    <size=8 uint hex fill=3f800000 dump>
"""


def test_dumps_are_oclgrinds(kcheck):
    kcheck.write(SOURCE)
    expected = kcheck.bare(["oclgrind-kernel", kcheck.write(EVERYTHING, "all.sim")])
    assert expected.status == 0 and "sums[0] = 274" in expected.stdout
    outcome = kcheck("all.sim")
    assert (outcome.status, outcome.stdout) == (0, expected.stdout)

    saved = b"\xef\xbb\xbf" + (kcheck.folder / "all.sim").read_bytes().replace(b"\n", b"\r\n")
    path = kcheck.folder / kcheck.write(saved.rstrip(), "all.sim")
    kcheck.folder = kcheck.folder.parent
    assert kcheck(path).stdout == expected.stdout


def test_empty_buffers(kcheck):
    kcheck.write(
        "kernel void k(global int *a, global int *b, global char *c, local int *d) { *a = !b; }"
    )
    rest = "\n<size=0 fill=0 dump>\n<size=0 dump>\n<size=0>\n"
    name = kcheck.write("kernel.cl k 1 1 1 1 1 1\n<size=+4 fill=9 dump>" + rest, "a.sim")
    outcome = kcheck(name)
    assert (outcome.status, outcome.stdout) == (0, kcheck.bare(["oclgrind-kernel", name]).stdout)
    name = kcheck.write("kernel.cl k 1 1 1 1 1 1\n<size=0>" + rest, "B.SIM")
    assert kcheck("--json=report.json", name).kinds == ["out-of-bounds"]


def test_findings_name_the_source(kcheck):
    kcheck.write(SOURCE)
    kcheck.write("kernel.cl copy 3 1 1 1 1 1 <size=8 fill=0>\n<size=4 fill=0>", "a.sim")
    outcome = kcheck("--json", "report.json", "a.sim")
    assert (outcome.status, sorted(outcome.kinds)) == (1, ["data-race", "out-of-bounds"])
    assert outcome.findings[0]["locations"][0]["file"] == "kernel.cl"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("<size=8> 1\n<size=4> 0", "3:1: error: argument `to`: '<size=4>' is not a value of type"),
        ("<size=8 range=0:1:2>\n<size=4> 0", "the range gives 3 values, and the size takes 2"),
        ("<size=6 fill=0>\n<size=4> 0", "no multiple of 4"),
        ("<size=1 char fill=200>\n<size=4> 0", "'200' is not a value of type char"),
        ("<size=4 fil=0>\n<size=4> 0", "'fil=0' is none of"),
        ("<size=4 fill=0>", "lacks argument `from`"),
        ("<null>\n<null>\n7", "4:1: error: `copy` has no argument left"),
    ],
)
def test_what_oclgrind_refuses_is_refused(kcheck, arguments, message):
    kcheck.write(SOURCE)
    kcheck.write(f"kernel.cl copy 1 1 1 1 1 1\n{arguments}\n", "a.sim")
    assert kcheck.bare(["oclgrind-kernel", "a.sim"]).status != 0
    outcome = kcheck("a.sim")
    assert outcome.status == 2 and message in outcome.stderr
