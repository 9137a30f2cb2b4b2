"""Global memory that no barrier fences, on a real driver."""

import pytest

SCATTER = """
    // kcheck-launch: k global=4096 local=64 out=[4096] to=[4096]:iota
    kernel void k(global int *out, global const int *to) {{
      {body}
    }}
"""


@pytest.mark.parametrize("operator", ["=", "+="])
def test_the_shadow_is_three_times_what_is_written(kcheck, operator):
    body = f"out[to[get_global_id(0)]] {operator} 1;"
    outcome = kcheck.check(SCATTER.format(body=body), "--stats")
    assert outcome.kinds == []
    (row,) = outcome.report["stats"]
    assert row["bytes"] == {"cells": 3 * 4 * 4096, "marks": 0, "written": 4 * 4096}


def test_the_first_site_of_the_first_work_item_is_recorded(kcheck):
    outcome = kcheck.check("""
        // kcheck-launch: k global=2 local=2 out=[2]
        kernel void k(global int *out) {
          int seen = out[get_global_id(0)];
          if (get_global_id(0) == 1)
            out[0] = seen + 1;
        }
    """)
    (race,) = outcome.findings
    assert sorted(at["line"] for at in race["locations"]) == [3, 5]
    assert sorted([race["work_item"][0], race["other_work_item"][0]]) == [0, 1]


@pytest.mark.parametrize("items", [1 << 16, (1 << 16) + 64])
def test_the_last_work_item_is_named_on_either_side_of_the_limit(kcheck, items):
    # 600 sites take 10 bits and the barrier 4, which leaves 16 for the ids.
    outcome = kcheck.check(
        f"""
        // kcheck-launch: k global={items} local=64 out=[1] in={{1}}
        #define TEN(x) x x x x x x x x x x
        kernel void k(global int *out, global const int *in) {{
          int sum = 0;
          size_t id = get_global_id(0);
          TEN(TEN(sum += in[0] + in[0] + in[0] + in[0] + in[0] + in[0];))
          barrier(CLK_LOCAL_MEM_FENCE);
          if (id + 2 >= get_global_size(0))
            out[0] = sum + id;
        }}
    """,
        "--stats",
        "--no-proofs",
        "--checks",
        "races",
    )
    (race,) = outcome.findings
    assert sorted([race["work_item"][0], race["other_work_item"][0]]) == [items - 2, items - 1]
    assert {at["line"] for at in race["locations"]} == {9}
    assert outcome.report["stats"][0]["bytes"]["cells"] == (12 if items == 1 << 16 else 20)
