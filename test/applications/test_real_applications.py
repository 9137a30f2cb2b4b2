"""Debian's own builds of two libraries, each checking its results as it goes."""


def assert_wholly_checked(outcome):
    assert outcome.summary["launches"] > 0
    assert not outcome.report["unchecked"], outcome.stderr


def test_clblast_is_clean(kcheck):
    command = ["clblast_test_xaxpy", "-q"]
    outcome = kcheck.run(command)
    assert_wholly_checked(outcome)
    assert (outcome.status, outcome.kinds) == (0, []), outcome.stderr
    assert outcome.stdout == kcheck.bare(command).stdout


def test_clfft_has_its_known_race(kcheck):
    outcome = kcheck.run(["clFFT-client", "-c", "-x", "1024", "-p", "1"])
    assert_wholly_checked(outcome)
    assert "*****PASS*****" in outcome.stdout
    assert [(f["kind"], f["kernel"]) for f in outcome.findings] == [("data-race", "fft_fwd")]
    assert "lacks `CLK_GLOBAL_MEM_FENCE`" in outcome.stderr
