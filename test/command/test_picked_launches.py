"""Files without launch lines: kcheck picks a launch, and blames the kernel only where it must."""

import re

CORRECT = """
    typedef struct { int width; float gain; } Params;
    kernel void saxpy(global float *y, global const float *x, float a, int n) {
        int i = get_global_id(0);
        if (i < n) y[i] += a * x[i];
    }
    kernel void matvec(global float *y, global const float *m, constant float *x, int cols) {
        int row = get_global_id(0);
        float sum = 0;
        for (int k = 0; k < cols; k++) sum += m[row * cols + k] * x[k];
        y[row] = sum;
    }
    kernel void reduce(global const int *in, global int *sums, uint startOffset) {
        local int part[256];
        int lid = get_local_id(0);
        part[lid] = in[startOffset + get_global_id(0)];
        for (int s = 128; s > 0; s /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (lid < s) part[lid] += part[lid + s];
        }
        if (lid == 0) sums[get_group_id(0)] = part[0];
    }
    kernel void transpose(global float *out, global const float *in, int width, int height) {
        local float tile[16][17];
        int x = get_local_id(0), y = get_local_id(1);
        tile[y][x] = in[get_global_id(1) * width + get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[(get_group_id(0) * 16 + y) * height + get_group_id(1) * 16 + x] = tile[x][y];
    }
    kernel __attribute__((reqd_work_group_size(6, 1, 1)))
    void scatter(global float4 *out, global const int *to, local float *room, Params p) {
        room[get_local_id(0)] = p.gain;
        out[to[get_global_id(0)]] = room[get_local_id(0)] * p.width;
    }
    kernel void copy(read_only image2d_t from, write_only image2d_t to, sampler_t how) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(to, at, read_imagef(from, how, at));
    }
"""

# A marked line has a finding of that severity. Each loop has a kernel to itself, as a cap ends it.
FAULTY = """
    int twice(int k) { return 2 * k; }
    typedef struct { int near[4]; int far; } List;
    kernel void accesses(global int *out, global List *lists, global const int *in, int n) {
        int i = get_global_id(0), k;
        if (i >= n) return;
        int t[4] = {0};
        for (k = 0; k < n; k++) t[k] = 1; // warning
        if (i < n)
            for (k = 0; k <= 4; k++) t[k] = in[i + k]; // error
        for (int j = 0; j < 3; j++) t[twice(j)] = 2; // error
        for (int j = 0; j <= 4; j++) lists[i].near[j] = 0; // error
        for (int j = 0; j < 9; j++) { bool inside = j < n; if (inside) t[j] = 3; } // warning
        for (int j = 0; j < 9; j++) { if (j == n) break; t[j] = 4; } // warning
        int found = 0;
        for (int j = 0; j < 9; j++) if (in[j] >= 0) t[found++] = j; // warning
        t[in[i]] = 5; // warning
        out[i] = t[0] + in[i + 100000000]; // warning
    }
    kernel void group_size(global int *out) {
        local int t[16];
        t[get_local_id(0) + 1] = 0; // warning
    }
    kernel __attribute__((reqd_work_group_size(32, 1, 1))) void fixed_size(global int *out) {
        local int t[16];
        t[get_local_id(0)] = 0; // error
    }
    kernel void no_barrier(global int *out, int n) {
        local int tile[65];
        int lid = get_local_id(0), i = get_group_id(0) * get_local_size(0) + lid;
        if (i < n) {
            tile[lid] = i; // error
            out[i] = tile[lid + 1];
        }
    }
    kernel void fixed_pitch(global int *out) {
        out[get_global_id(1) * 4 + get_global_id(0)] = get_global_id(0); // warning
    }
    kernel void alone(global int *state) {
        *state += 1; // warning
    }
    kernel void never_even(global int *out, int n) {
        if (get_global_id(0) < n)
            for (uint x = 0; x != 7; x += 2) out[get_global_id(0)]++; // error
    }
    kernel void never_negative(global int *out, uint n) {
        for (uint b = n; b >= 0; b--) out[get_global_id(0)]++; // error
    }
    kernel void never_steps(global int *out, int n) {
        int k = 0;
        while (k < n) out[get_global_id(0)]++; // error
    }
    kernel void odd_steps(global int *out, int n) {
        for (uint x = 1; x != n; x += 2) out[get_global_id(0)]++; // warning
    }
    kernel void searches(global int *out, int n) {
        while (true) { if (n == 1) return; out[get_global_id(0)]++; } // warning
    }
"""


def test_ordinary_kernels_come_out_clean_and_their_lines_can_be_pasted(kcheck):
    picked = kcheck.check(CORRECT, "--strict")
    assert (picked.status, picked.findings, picked.summary["launches"]) == (0, [], 6)

    lines = re.findall(r"^// kcheck-launch: .*", picked.stderr, re.M)
    assert "reduce global=512 local=256 " in lines[2] and "startOffset=0" in lines[2]
    assert "transpose global=32,32 local=16,16 " in lines[3]
    pasted = kcheck.check(CORRECT + "\n".join(lines), "--strict")
    assert (pasted.status, pasted.summary["launches"]) == (0, 6)
    assert "picked" not in pasted.stderr


def test_only_what_no_guess_can_cause_is_an_error(kcheck):
    outcome = kcheck.check(FAULTY, "--loop-cap", "1000")
    marks = enumerate(FAULTY.splitlines())
    expected = {(number, line.split("// ")[1]) for number, line in marks if "// " in line}
    found = [f for f in outcome.findings if f["kind"] != "same-value-write"]
    assert {(f["locations"][0]["line"], f["severity"]) for f in found} == expected
    assert outcome.status == 1


def test_a_launch_line_turns_the_warning_into_an_error(kcheck):
    source = "kernel void far(global int *out) { out[get_global_id(0) + 100000000] = 1; }"
    picked = kcheck.check(source)
    assert (picked.status, picked.kinds) == (0, ["out-of-bounds"])
    assert "only a warning" in picked.stderr
    assert kcheck.check(source, "--strict").status == 1
    assert kcheck.check(source, "--launch", "far global=4 out=[4]").status == 1


def test_a_kernel_without_a_line_runs_only_when_named(kcheck):
    source = """
        // kcheck-launch: first global=1
        kernel void first(void) { printf("first\\n"); }
        kernel void second(void) { if (get_global_id(0) == 0) printf("second\\n"); }
    """
    plain = kcheck.check(source)
    assert plain.stdout == "first\n" and "no launch line for `second`" in plain.stderr
    assert kcheck.check(source, "--kernel", "sec*").stdout == "second\n"
