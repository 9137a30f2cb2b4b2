import pytest

HEAD = """\
// kcheck-launch: spin global=4 local=4 out=[4] n=5
kernel void spin(global uint *out, int n) {
"""


@pytest.mark.parametrize(
    ("loop", "notes"),
    [
        (
            "for (uint b = n; b >= 0; b--) out[get_global_id(0)]++;",
            ["`b` is unsigned, so `b >= 0` always holds", "`b` was 4294966281, 4294966280,"],
        ),
        (
            "for (float t = 8388500; t < 2e7f; t += 0.5f) out[get_global_id(0)]++;",
            ["in its last 4 iterations, `t` stayed at 8388608", "`t` no longer changes"],
        ),
        (
            "int k = 0; while (k < n) out[get_global_id(0)]++;",
            ["`k` stayed at 0; `n` stayed at 5", "nothing in the loop changes `k < n`"],
        ),
        (
            "int k = -9; for (;;) { k += 2; if (k == 4) break; barrier(CLK_LOCAL_MEM_FENCE); }",
            ["in its last 4 iterations, `k` was ", "the time limit had passed"],
        ),
    ],
)
def test_capped_loop_is_explained(kcheck, loop, notes):
    kcheck.environment["KCHECK_TEST_OVERDUE"] = "0.2"
    outcome = kcheck.check(f"{HEAD}{loop}\n}}\n", "--loop-cap", "1000")
    assert outcome.kinds == ["loop-cap"], outcome.stderr
    for note in notes:
        assert note in outcome.stderr


def test_timeout_blames_the_endless_loop_around_a_finite_one(kcheck):
    source = """
        // kcheck-launch: spin global=1 out=[1] n=1000000
        uint churn(uint v, int n) {
            for (int k = 0; k < n; k++)
                v = v * v + k;
            return v;
        }
        kernel void spin(global uint *out, int n) {
            for (uint round = 1; round != 0; round |= 1 | *out << 31 >> 31)
                *out = churn(*out, n);
        }
    """
    outcome = kcheck.check(source, "--timeout", "0.3")
    (finding,) = outcome.findings
    assert (finding["kind"], finding["locations"][0]["line"]) == ("timeout", 8)
    assert finding["values"] == "`round` was 1"
    assert "kernel.cl:3:5: note: 1 work-item was in this loop" in outcome.stderr
