"""Profiles of whole runs: applications, faulty kernels, and the files that a profile leaves."""

import json
import re

import pytest
from conftest import ROOT

STORED = ROOT / "test/formats/report-1-profile.json"

APPLICATION = '''
    timed = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    program = build("""kernel void grow(global int *v, int by) {
      int i = get_global_id(0);
      if (i < 48)
        v[i] = v[i] * 2 + by;
    }
    kernel void unused(global int *v) {
      v[0] = 1;
    }""")
    values = np.arange(64, dtype=np.int32)
    buffer = buffer_of(values)
    grow, events = program.grow, []
    for by in range(5):
        events.append(grow(timed, (64,), (32,), buffer, np.int32(by)))
    timed.finish()
    gate = cl.UserEvent(context)
    events.append(grow(timed, (64,), (32,), buffer, np.int32(7), wait_for=[gate]))
    gate.set_status(cl.command_execution_status.COMPLETE)
    timed.finish()
    last = grow(queue, (64,), (32,), buffer, np.int32(9))
    cl.enqueue_copy(queue, values, buffer)
    try:
        last.profile.end
    except cl.Error:
        print("no times", queue.properties)
    print(values.tolist(), flush=True)
    open("times", "w").write(str([e.profile.end - e.profile.start for e in events]))
    os._exit(0)
'''


def profile(kcheck, *arguments):
    return kcheck("profile", "--json", "report.json", *arguments)


def kernels_of(outcome):
    return {kernel["name"]: kernel for kernel in outcome.report["profile"]["kernels"]}


def counts_of(outcome):
    (source,) = outcome.report["profile"]["sources"]
    return {line["line"]: line["count"] for line in source["lines"]}


def test_an_application_computes_the_same_and_sees_the_same_times(kcheck):
    command = kcheck.application(APPLICATION)
    bare = kcheck.bare(command)
    outcome = profile(kcheck, "--lcov", "c.info", "--timeline", "t.json", "--", *command)
    assert (outcome.status, outcome.stdout) == (0, bare.stdout), outcome.stderr
    assert "no times 0" in bare.stdout
    assert counts_of(outcome) == {1: 448, 2: 448, 3: 448, 4: 7 * 48, 6: 0, 7: 0}
    grow, unused = kernels_of(outcome).values()
    assert (grow["launches"], grow["timed_launches"], grow["work_groups"]) == (7, 7, 14)
    assert unused["launches"] == 0 and "no launch of `unused`" in outcome.stderr

    events = json.loads((kcheck.folder / "t.json").read_text())["traceEvents"]
    slices = sorted((e for e in events if e["ph"] == "X"), key=lambda e: e["ts"])
    assert [(e["name"], e["args"]["launch"]) for e in slices] == [("grow", n + 1) for n in range(7)]
    times = [round(e["dur"] * 1000) for e in slices]
    assert times[:6] == json.loads((kcheck.folder / "times").read_text())
    assert grow["device_time_ns"] == {"total": sum(times), "least": min(times), "most": max(times)}
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    assert [tracks[e["tid"]].split(" on ")[0] for e in slices] == ["queue 2"] * 6 + ["queue 1"]

    pages = kcheck.bare(["genhtml", "--branch-coverage", "-o", "pages", "c.info"])
    assert (pages.status, pages.stderr) == (0, "")
    assert re.findall(r"\((\d+ of \d+) ", pages.stdout) == ["4 of 6", "1 of 2", "2 of 2"]
    (page,) = kcheck.folder.glob("pages/**/*.gcov.html")
    assert "v[i] = v[i] * 2 + by;" in page.read_text()


def test_clfft_is_profiled_whole(kcheck):
    outcome = profile(kcheck, "--", "clFFT-client", "-c", "-x", "64", "-b", "8", "-p", "1")
    assert outcome.status == 0 and "*****PASS*****" in outcome.stdout, outcome.stderr
    forward = kernels_of(outcome)["fft_fwd"]
    assert forward["launches"] == forward["timed_launches"] == forward["counted_launches"] > 0
    (source,) = outcome.report["profile"]["sources"]
    calls = {function["name"]: function["calls"] for function in source["functions"]}
    assert (calls["fft_fwd"], calls["fft_back"]) == (forward["work_items"], 0)


def test_a_faulty_kernel_never_runs_without_its_checks(kcheck):
    source = """
        // kcheck-launch: wild global=4 out=[4]
        // kcheck-launch: endless global=1 out=[1]
        kernel void wild(global int *out) {
          out[get_global_id(0) << 40] += 5;
          printf("once\\n");
        }
        kernel void endless(volatile global int *out) {
          while (out[0] == 0) {}
        }
    """
    kcheck.environment["KCHECK_TEST_OVERDUE"] = "0.2"
    outcome = profile(kcheck, "--loop-cap", "1000", "--dump", "out", kcheck.write(source))
    assert (outcome.status, outcome.kinds) == (1, ["out-of-bounds", "loop-cap"])
    assert outcome.findings[0]["count"] == 3
    assert outcome.stdout.count("once") == 4 and "[0] 5 0 0 0" in outcome.stdout
    assert counts_of(outcome)[4] == 4
    for kernel in kernels_of(outcome).values():
        assert (kernel["launches"], kernel["timed_launches"]) == (1, 0)
        assert any("did not run without checks" in gap["reason"] for gap in kernel["gaps"])


def test_stored_profiles_open_whole_and_add_up(kcheck):
    stored = json.loads(STORED.read_text())["profile"]
    once = kcheck("report", STORED, "--json", "report.json")
    assert (once.status, once.report["profile"]) == (0, stored)
    without = STORED.with_name("report-1.json")
    twice = kcheck("report", STORED, without, STORED, "--json", "report.json", "--lcov", "c.info")
    assert counts_of(twice) == {line: 2 * count for line, count in counts_of(once).items()}
    time = stored["kernels"][0]["device_time_ns"]
    assert kernels_of(twice)["transpose"]["device_time_ns"] == {**time, "total": 2 * time["total"]}
    assert "has a 32-way bank conflict\n" in twice.stderr
    assert "FNDA:2048,transpose\n" in (kcheck.folder / "c.info").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"lanes": 32', '"lanes": 64', "a profile for 64 lanes"),
        ('"source": 0', '"source": 1', "the profile has no source 1"),
        ('"runs":', '"rounds":', "'runs' not found"),
    ],
)
def test_a_profile_that_does_not_fit_is_named(kcheck, old, new, message):
    other = kcheck.write(STORED.read_bytes().replace(old.encode(), new.encode()), "other.json")
    outcome = kcheck("report", STORED, other, "--json", "report.json")
    assert outcome.status == 2 and message in outcome.stderr and "'other.json'" in outcome.stderr
    assert kernels_of(outcome)["transpose"]["launches"] == 1
