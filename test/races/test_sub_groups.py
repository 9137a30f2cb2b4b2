"""Drivers divide a group into sub-groups in their own ways."""

import pytest


@pytest.mark.parametrize("driver", ["intel", "pocl7"])
def test_work_items_are_named_in_a_group_of_odd_rows(kcheck, driver):
    source = kcheck.write("""
        // kcheck-options: -cl-std=CL3.0
        // kcheck-launch: k global=20,3 local=20,3 out=[2]
        kernel void k(global int *out) {
          local int far, near;
          int x = get_local_id(0), y = get_local_id(1);
          if (x == 17 && y == 1)
            far = 1;
          if (get_sub_group_id() == 1 && get_sub_group_local_id() == 0)
            near = 1;
          sub_group_barrier(CLK_LOCAL_MEM_FENCE);
          if (x == 18 && y == 2)
            out[0] = far;
          if (get_sub_group_id() == 1 && get_sub_group_local_id() == 1)
            out[1] = near;
        }
    """)
    outcome = kcheck.on(driver)("--json", "report.json", source)
    (race,) = outcome.findings
    assert race["object"] == "far"
    assert (race["work_item"], race["other_work_item"]) == ([17, 1, 0], [18, 2, 0])
    assert not outcome.report["unchecked"]
