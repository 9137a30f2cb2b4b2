"""Each kernel's first launch is right, and must be proven. Its others each have one fault."""

import re

from conftest import HOST

RANGE = "global=8 local=4"
KERNELS = f"""
    // kcheck-launch: many_rounds {RANGE} out=[8] in=[900007] n=900000 odd=-1 zero=-1 grow=0
    // kcheck-launch: many_rounds {RANGE} out=[8] in=[906] n=900 odd=-1 zero=-1 grow=0
    // kcheck-launch: many_rounds {RANGE} out=[8] in=[907] n=900 odd=555 zero=-1 grow=0
    // kcheck-launch: many_rounds {RANGE} out=[8] in=[907] n=900 odd=-1 zero=555 grow=0
    // kcheck-launch: many_rounds {RANGE} out=[8] in=[9000] n=900 odd=-1 zero=-1 grow=1
    kernel void many_rounds(global int *out, global const int *in, int n, int odd, int zero,
                            int grow) {{
      int i = get_global_id(0), sum = 0;
      for (int k = 0, at = 0; k < n; k++, at += grow * k) {{
        sum += in[i + k]; // out-of-bounds
        sum += in[at]; // out-of-bounds
        sum += 7 / (k - zero); // division-by-zero
        if (k == odd)
          out[0] += sum; // data-race
      }}
      if (odd < 0)
        out[i] = sum;
    }}

    // kcheck-launch: escape {RANGE} out=[8] shades=[201] limit=200
    // kcheck-launch: escape {RANGE} out=[8] shades=[200] limit=200
    // kcheck-launch: escape {RANGE} out=[8] shades=[256] limit=256
    kernel void escape(global float *out, global const float *shades, int limit) {{
      uchar steps = 0;
      for (float z = shades[0]; z < 4 && steps < limit; z *= z) // loop-cap
        steps++;
      out[get_global_id(0)] = shades[steps]; // out-of-bounds
    }}

    // kcheck-launch: guarded {RANGE} out=[8] in=[8]:iota table=[4] low=0 high=4 moved=0
    // kcheck-launch: guarded {RANGE} out=[8] in=[8]:iota table=[4] low=0 high=5 moved=0
    // kcheck-launch: guarded {RANGE} out=[8] in=[8]:iota table=[4] low=-1 high=4 moved=0
    // kcheck-launch: guarded {RANGE} out=[8] in=[8]:iota table=[4] low=0 high=4 moved=1
    kernel void guarded(global int *out, global const short *in, global const int *table, int low,
                        int high, int moved) {{
      int i = get_global_id(0), x = in[i] - 1;
      if (x >= 0 && x < high)
        out[i] = table[x]; // out-of-bounds
      if (x < low || x >= 4)
        return;
      out[i] = table[x]; // out-of-bounds
      x += moved;
      out[i] = table[max(x, 0)]; // out-of-bounds
    }}

    // kcheck-launch: squared {RANGE} out=[8] in=[8]:fill(46341) table=[4] mask=32767 n=4
    // kcheck-launch: squared {RANGE} out=[8] in=[8]:fill(46341) table=[4] mask=65535 n=4
    kernel void squared(global int *out, global const ushort *in, global const int *table,
                        ushort mask, int n) {{
      int i = get_global_id(0), root = in[i] & mask, x = root * root;
      out[i] = table[in[i] * in[i] & 3];
      if (x >= 0 && x < n) // A compiler knows that no square is negative.
        out[i] = table[x];
    }}

    // kcheck-launch: unfollowed {RANGE} out=[8] in=[8]:fill(46341) table=[4] n=4 way=0
    // kcheck-launch: unfollowed {RANGE} out=[8] in=[8]:fill(46341) table=[4] n=4 way=1
    // kcheck-launch: unfollowed {RANGE} out=[8] in=[8]:fill(46341) table=[4] n=4 way=2
    // kcheck-launch: unfollowed {RANGE} out=[8] in=[8]:fill(-2147483648) table=[4] n=4 way=3
    kernel void unfollowed(global int *out, global const int *in, global const int *table, int n,
                           int way) {{
      int i = get_global_id(0), x = in[i] * 0.5f, squares[1] = {{in[i] * in[i]}};
      if (way > 0)
        x = way == 1 ? squares[0] : way == 2 ? (int2)(in[i] * in[i], 0).x : abs(in[i]);
      if (x >= 0 && x < n)
        out[i] = table[x];
    }}

    // kcheck-launch: labels {RANGE} out=[8] in=[8]:iota careless=0
    // kcheck-launch: labels {RANGE} out=[8] in=[8]:iota careless=1
    kernel void labels(global int *out, global const int *in, int careless) {{
      int i = get_global_id(0);
      switch (in[i] & 1) {{
        int skipped;
      case 0:
        skipped = i;
        out[i] = skipped;
        break;
      case 1:
        if (careless)
          out[i] = skipped; // uninitialized-read
      }}
    }}

    // kcheck-launch: kept {RANGE} out=[8] in=[8]:iota anyway=0 lazy=-1
    // kcheck-launch: kept {RANGE} out=[8] in=[8]:iota anyway=1 lazy=-1
    // kcheck-launch: kept {RANGE} out=[8] in=[8]:iota anyway=0 lazy=77
    kernel void kept(global int *out, global const int *in, int anyway, int lazy) {{
      int i = get_global_id(0), some[2];
      if (in[i] > 3) {{
        some[0] = i;
        out[i] = some[0];
      }}
      if (anyway)
        out[i] = some[0]; // uninitialized-read
      for (int k = 0; k < 100; k++) {{
        int anew[2];
        if (k != lazy)
          anew[1] = k;
        out[i] += anew[1]; // uninitialized-read
      }}
    }}

    // kcheck-launch: tiles {RANGE} out=[8] n=500000 hasty=-1
    // kcheck-launch: tiles {RANGE} out=[8] n=500 hasty=333
    kernel void tiles(global int *out, int n, int hasty) {{
      local int tile[4];
      int l = get_local_id(0), sum = 0;
      for (int k = 0; k < n; k++) {{
        tile[l] = k;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[3 - l];
        if (k == hasty)
          tile[l]++; // data-race
        barrier(CLK_LOCAL_MEM_FENCE);
      }}
      out[get_global_id(0)] = sum;
    }}

    // kcheck-launch: one_buffer {RANGE} out=[900008] in=&out n=900000 start=900000
    // kcheck-launch: one_buffer {RANGE} out=[908] in=&out n=901 start=900
    kernel void one_buffer(global int *out, global const int *in, int n, int start) {{
      int sum = 0;
      for (int k = 0; k < n; k++)
        sum += in[k];
      out[start + get_global_id(0)] = sum; // data-race
    }}
"""

LONG_KERNELS = """
    // kcheck-launch: steady global=65536 out=[65536] n=500
    // kcheck-launch: unsteady global=65536 out=[65536] n=500
    kernel void steady(global uint *out, int n) {
      uint i = get_global_id(0), x = out[i];
      for (int k = 0; k < n; k++) x ^= k;
      out[i] = x;
    }
    kernel void unsteady(global uint *out, int n) {
      uint i = get_global_id(0), x = out[i];
      for (int k = 0; k < n && x != 0; k++) x ^= k;
      out[i] = x;
    }
"""

OVERLAPPING_WRITES = """
    // kcheck-launch: halo global=65536 local=64 out=[65536] hasty=-1
    // kcheck-launch: halo global=65536 local=64 out=[65536] hasty=65000
    kernel void halo(global int *out, int hasty) {
      local int tile[32];
      int i = get_global_id(0), l = get_local_id(0) / 2;
      tile[l] = l;
      int early = i == hasty ? tile[31 - l] : 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = early + tile[31 - l];
    }
"""

CONSTANT_ALIAS = """
    // kcheck-launch: bump global=65536 out=[65536]:uninit in=&out
    kernel void bump(global int *out, constant int *in) {
      out[get_global_id(0)] = in[get_global_id(0)] + 1;
    }
"""


def test_right_launches_are_proven_and_no_fault_is(kcheck):
    outcome = kcheck.run([HOST, kcheck.write(KERNELS)], "--stats", "--loop-cap=1000000")
    as_written = {
        row["kernel"]: row["launches"]
        for row in outcome.report["stats"]
        if row["form"] == "as-written"
    }
    assert as_written == dict.fromkeys(re.findall(r"void (\w+)", KERNELS), 1)

    lines = (kcheck.folder / "kernel.cl").read_text().splitlines()
    planted = [
        (mark[1], number)
        for number, line in enumerate(lines, 1)
        if (mark := re.search(r"\S // ([a-z-]+)$", line))
    ]
    found = {(f["kind"], at["line"]) for f in outcome.findings for at in f["locations"]}
    assert found >= set(planted) and len(planted) == 14


def test_reads_get_no_race_check_where_only_writes_conflict(kcheck):
    outcome = kcheck.run([HOST, kcheck.write(OVERLAPPING_WRITES)], "--stats", "--checks=-uninit")
    launches = {finding["kind"]: finding["launch"] for finding in outcome.findings}
    assert launches == {"same-value-write": 1, "data-race": 2}
    assert sorted(row["accesses"]["checked"] for row in outcome.report["stats"]) == [1, 3]


def test_a_buffer_that_is_read_as_constant_does_not_count_as_filled(kcheck):
    outcome = kcheck.run([HOST, kcheck.write(CONSTANT_ALIAS)])
    assert [finding["kind"] for finding in outcome.findings] == ["uninitialized-read"]


def test_a_long_launch_loses_its_guards_only_if_it_was_brief_and_is_steady(kcheck):
    outcome = kcheck.run([HOST, "--rounds=6", kcheck.write(LONG_KERNELS)], "--stats", "--timeout=8")
    assert outcome.status == 0, outcome.stderr
    assert {(row["kernel"], row["form"]) for row in outcome.report["stats"]} == {
        ("steady", "variant"),
        ("steady", "as-written"),
        ("unsteady", "variant"),
    }
