import pytest

FAULTY = """
    #define WIDTH 4
    int last(void) { int row[WIDTH] = {0}; return row[WIDTH]; }
    kernel void faulty(global int *out, int n)
    {
        local int tile[2][3];
        if (n > 0)
            tile[1][-1] = last();
        printf("%d\\n", 1.5f);
        for (uint k = n; k >= 0; k--)
            out[k] = 0;
    }
"""
FOUND = {(2, "out-of-bounds"), (7, "out-of-bounds"), (8, "printf-format"), (9, "loop-cap")}

INNOCENT = """
    #define WIDTH 4
    int unused(void) { int row[1] = {0}; return row[1]; }
    kernel void innocent(global int *out, int n)
    {
        int row[WIDTH] = {0}, *end = &row[WIDTH];
        out[0] = WIDTH > 4 ? row[4] : end[-1] + sizeof row[9];
        for (uint k = n; k >= 0; k--)
            if (k == 0)
                break;
        if (WIDTH <= 4)
            return;
        out[1] = row[5];
        while (1) {}
    }
"""


@pytest.mark.parametrize("device", [[], ["--device", "Portable"]])
def test_instrument_reports_certain_faults_and_still_writes(kcheck, device):
    outcome = kcheck("instrument", kcheck.write(FAULTY), "-o", "out.cl", *device)
    assert outcome.status == 1
    errors = [line for line in outcome.stderr.splitlines() if ": error: " in line]
    assert {(int(line.split(":")[1]), line[line.rindex("[") + 1 : -1]) for line in errors} == FOUND
    assert "`k` is unsigned, so `k >= 0` always holds" in outcome.stderr
    assert "kc_body_faulty" in (kcheck.folder / "out.cl").read_text()


def test_code_that_cannot_run_is_no_fault(kcheck):
    outcome = kcheck("instrument", kcheck.write(INNOCENT), "-o", "out.cl")
    assert (outcome.status, outcome.stderr) == (0, "")


def test_machine_without_a_device_gets_them_too(kcheck):
    kcheck.environment["OCL_ICD_VENDORS"] = str(kcheck.folder)
    outcome = kcheck.check(FAULTY)
    assert outcome.status == 1
    assert {(each["locations"][0]["line"], each["kind"]) for each in outcome.findings} == FOUND
    assert "nothing was launched, because there is no OpenCL device" in outcome.stderr
    assert kcheck.check(INNOCENT).status == 2
