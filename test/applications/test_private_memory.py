"""A group's private memory and its checks fit on PoCL's stacks, however PoCL comes to start."""

import shutil

import pytest
from conftest import HOST

# By itself, it takes 6 of the usual 8 MiB.
SOURCE = """
    // kcheck-launch: tables global=1024 local=1024 at=[1024]:iota out=[1024]
    kernel void tables(global const uint *at, global uint *out) {
        uchar table[6144];
        for (int k = 0; k < 1023; k++)
            table[6 * k] = k;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = table[6 * at[get_global_id(0)]];
    }
"""


@pytest.mark.parametrize("driver", ["pocl", "pocl7"])
@pytest.mark.parametrize("is_alone", [True, False])
def test_large_group_with_large_arrays(kcheck, driver, is_alone):
    kcheck.on(driver)
    if not is_alone:
        # Given two platforms, the loader starts both before it loads kcheck.
        vendors = kcheck.folder / "vendors"
        vendors.mkdir()
        shutil.copy("/etc/OpenCL/vendors/rusticl.icd", vendors)
        copy = 'find "$OCL_ICD_VENDORS" -name "pocl*.icd" -exec cp {} vendors ";"'
        assert kcheck.bare(["sh", "-c", copy]).status == 0
        kcheck.wrapper = ["env", f"OCL_ICD_VENDORS={vendors}"]
    outcome = kcheck.run([HOST, kcheck.write(SOURCE)])
    assert (outcome.status, outcome.kinds) == (0, ["uninitialized-read"]), outcome.stderr
    assert not outcome.report["unchecked"]


def test_the_device_without_workers(kcheck):
    kcheck.environment["POCL_DEVICES"] = "basic"
    outcome = kcheck.run([HOST, kcheck.write(SOURCE)])
    assert (outcome.status, outcome.kinds) == (0, ["uninitialized-read"]), outcome.stderr
