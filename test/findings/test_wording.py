"""What a user reads, from real launches. One kernel holds many faults, since builds are slow."""

import pytest
from conftest import HOST, ROOT


def assert_says(outcome, source):
    """Each `//: TEXT` is part of the one finding at its line, and there is no other finding."""
    lines = enumerate(source.removeprefix("\n").splitlines(), 1)
    wanted = {number: line.split("//: ")[1:] for number, line in lines if "//: " in line}
    assert [each["locations"][0]["line"] for each in outcome.findings] == list(wanted), (
        outcome.stderr
    )
    for finding, phrases in zip(outcome.findings, wanted.values(), strict=True):
        notes = [note["message"] for note in finding["notes"]]
        text = "\n".join([f"{finding['message']} [{finding['kind']}]", *notes])
        for phrase in phrases:
            assert phrase.strip() in text


def test_an_overflow_in_the_users_own_names(kcheck):
    (finding,) = kcheck.check("""
        // kcheck-launch: fill global=1088 local=64 out=[1024]
        kernel void fill(global float *out) { out[get_global_id(0)] = 1; }
    """).findings
    assert finding["message"] == (
        "write to `out[1024]`, 1 element past the end of `out` (1024 × float), "
        "by work-item (1024,0,0) and 63 more"
    )
    facts = {"count": 64, "object": "out", "offset": 4096, "size": 4096, "work_item": [1024, 0, 0]}
    assert facts.items() <= finding.items()


BOUNDS = """
// kcheck-launch: k global=1 global-offset=5 a=[6] p=[2] v=[1] none=null n=2
typedef struct { int id; float at[3]; } Point;
#define CLEAR(i) a[i] = 0
void put(global int *to, int i) { to[i] = 0; } //: seen 2 times //: in `put`, called from
kernel void k(global int *a, global Point *p, global float4 *v, global int *none, int n) {
    local int tile[2][3];
    int x = a[-n]; //: read of `a[-2]`, 2 elements before the start of `a` (6 × int)
    x += a[(uint)n - 3]; //: 4294967295 is what -1 becomes //: by work-item (5,0,0) [
    x += vload4(1, a).x; //: `a[4]` through `a[7]`, which ends 2 elements past the end
    x += vload2(0, a - 1).x; //: which begins 1 element before the start
    x += ((global char *)a)[25]; //: 1 byte at byte offset 25, 2 bytes past the end
    p[n].at[1] = x; //: write to `p[2].at[1]`, 1 element past the end of `p` (2 × Point)
    p[0].at[n + 1] = x; //: `p[0].at[3]`, 1 element past the end of `p[0].at` (3 × float)
    v[n].z = x; //: `v[2]`, 2 elements past the end
    (&tile[0][0])[n * 4] = x; //: `tile[2][2]`, 3 elements past the end of `tile` (2 × 3 × int)
    a[get_global_id(0) + n] = x; //: `a` is this argument
    *none = x; //: through `none`, which is a null pointer //: [null-pointer]
    *(global int *)((global char *)a + n) = x; //: byte offset 2 of `a` //: [misaligned]
    for (int i = 0; i < 3; i++) a[n + 9] += x; //: update of `a[11]` //: seen 3 times
    CLEAR(n + 9); CLEAR(n + 8); //: seen 2 times //: expanded from macro `CLEAR`
    put(a, 8);
    put(a, 9);
}
"""

RACES = """
// kcheck-launch: k global=4 local=4 a=[8] b=[8] c=[8] sum=[1] flag=[1] v=[1] last=[1]
kernel void k(global int *a, global int *b, global int *c, global int *sum, global int *flag,
              global int2 *v, global int *last) {
    int i = get_local_id(0), x = 0;
    a[i] = i; //: no barrier between lines 5 and 6; `barrier(CLK_GLOBAL_MEM_FENCE)`
    x += a[i + 1];
    b[i] = i; //: the barrier at line 8 lacks `CLK_GLOBAL_MEM_FENCE`
    barrier(CLK_LOCAL_MEM_FENCE);
    x += b[i + 1];
    for (int round = 0; round < 2; round++) {
        c[i] = x; //: between line 13 in one iteration of this loop and line 11 in the next
        barrier(CLK_GLOBAL_MEM_FENCE);
        x += c[i + 1];
    }
    *sum = *sum + i + 1; //: race on `sum[0]` //: use an atomic function
    *flag = 1; //: the same value //: [same-value-write]
    if (i == 0) v->x = x; //: the lanes of `v[0]` //: [possible-race]
    if (i == 1) v->y = x;
    *last = i; //: which value stays is left to chance
}
"""

UNROLLED = """
// kcheck-launch: k global=4 local=4 out=[4]
kernel void k(global int *out) {
    local int a[12], b[8];
    int i = get_local_id(0), x = 0;
    a[i] = i; //: between lines 5 and 8 //: mends the races at lines 6 and 9
    a[i + 4] = i;
    b[i] = i; //: race on `b[
    x += a[3 - i];
    x += a[7 - i];
    x += b[3 - i];
    a[i + 8] = x; //: between lines 11 and 12
    out[i] = a[11 - i];
}
"""

HAND_OFFS = """
// kcheck-launch: k global=4 local=1 lock=[1] guarded=[1] ticket=[1] parts=[4] out=[1]
kernel void k(volatile global int *lock, volatile global int *guarded, global int *ticket,
              global int *parts, global int *out) {
    while (atomic_cmpxchg(lock, 0, 1) != 0) {}
    *guarded += 1; //: as in a lock //: [possible-race]
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
    parts[get_group_id(0)] = 1; //: in different work-groups //: cannot be ordered //: [data-race]
    if (atomic_inc(ticket) == 3)
        *out = parts[0] + parts[1];
}
"""

# Where a barrier mends a race, the advice names a place that all work-items pass.
PLACES = """
// kcheck-launch: k global=8 local=8 a=[16] b=[16] c=[16] d=[16] e=[16] n=8
kernel void k(global int *a, global int *b, global int *c, global int *d, global int *e, int n) {
    int i = get_local_id(0), x = 0;
    if (i < 4)
        a[i] = i; //: after the `if` at line 4, where all work-items pass it
    x += a[7 - i];
    b[i] = i; x += b[7 - i]; //: between the two statements of line 7
    c[i] = //: read into a private variable
        c[i + 1] + 1;
    for (int span = 4; span > 0; span /= 2)
        if (i < span)
            d[i] += d[i + span]; //: the `if` at line 11, so //: end its body with `barrier(
    e[i] = i; //: ahead of the code that the `return` at line 15 can skip
    if (i >= n)
        return;
    a[8 + i] = x + e[7 - i];
}
"""

NO_BARRIER = """
// kcheck-launch: k global=8 local=8 a=[16] b=[16] c=[16] d=[16] sum=[1] last=[1] n=8
// kcheck-launch: stencil global=64 local=8 data=[65]:iota
void turn(global int *data, int i, int x) {
    data[i] = x; //: the code that the `return` at line 27 can skip
    data[8 + i] = data[7 - i];
}
kernel void k(global int *a, global int *b, global int *c, global int *d,
              global int *sum, global int *last, int n) {
    int i = get_local_id(0), x = 0;
    if (i < n) {
        a[i] = i; //: only part of the group may run the `if` at line 10
        x += a[7 - i];
    }
    for (int k = 0; k <= i; k++) {
        b[i] = k; //: the `for` at line 14
        x += b[7 - i];
    }
    for (int k = 0;; k++) {
        c[i] = k; //: the loop with the `break` at line 22
        x += c[7 - i];
        if (k == i)
            break;
    }
    if (i == 0) *last = 1; //: which value stays
    else if (i == 1) *last = 2;
    int old = *sum;
    if (i >= n) return;
    *sum = old + i + 1; //: some updates get lost
    turn(d, i, x);
}
kernel void stencil(global int *data) {
    int next = data[get_global_id(0) + 1];
    data[get_global_id(0)] = next; //: work-groups cannot be ordered
}
"""


def test_no_barrier_is_proposed_where_it_would_diverge_or_not_help(kcheck):
    outcome = kcheck.check(NO_BARRIER)
    assert "barrier(" not in outcome.stderr
    lines = enumerate(NO_BARRIER.removeprefix("\n").splitlines(), 1)
    for number, phrase in ((n, line.split("//: ")[1]) for n, line in lines if "//: " in line):
        assert any(
            phrase in note["message"]
            for finding in outcome.findings
            if finding["locations"][0]["line"] == number
            for note in finding["notes"]
        ), outcome.stderr


@pytest.mark.parametrize(
    "source",
    [BOUNDS, RACES, UNROLLED, HAND_OFFS, PLACES],
    ids=["bounds", "races", "unrolled", "hand-offs", "places"],
)
def test_findings_say_what_happened_and_what_to_do(kcheck, source):
    assert_says(kcheck.check(source, "--loop-cap", "0"), source)


def test_processes_share_a_finding(kcheck):
    name = kcheck.write((ROOT / "docs/examples/scale.cl").read_bytes())
    outcome = kcheck.run(["sh", "-c", '"$0" "$1" && "$0" --rounds 2 "$1"', HOST, name])
    assert [finding["count"] for finding in outcome.findings] == [3 * 24]
    assert outcome.stderr.count("[out-of-bounds]") == 1
    assert "72 times in all" in outcome.stderr
