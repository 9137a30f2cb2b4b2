"""Which loops of an application are cut, and what the application sees afterwards."""

import pytest
from spinning import HOST

WAIT = "launch(); once_running(end_kernel, 1); queue.finish(); print('finished')"
SPIN = "while (words[0] == 0) {}"


@pytest.fixture
def run(kcheck):
    def run_kernel(body, script, *options, overdue="0.2"):
        kcheck.environment["KCHECK_TEST_OVERDUE"] = overdue
        kcheck.write(
            f"kernel void spin(volatile global int *words) {{\nwords[1] = 1;\n{body}\n}}\n"
            "kernel void seven(global int *words) { words[2] = 7; }"
        )
        return kcheck.run(kcheck.application(HOST, script), *options)

    return run_kernel


def test_a_loop_past_the_cap_alone_runs_on(run):
    outcome = run(SPIN, WAIT, "--loop-cap=1000", overdue="100")
    assert (outcome.status, outcome.stdout, outcome.kinds) == (0, "finished\n", [])


def test_a_loop_past_the_time_limit_alone_runs_on_and_is_announced(run):
    outcome = run(SPIN, WAIT.replace("1)", "5)"), "--loop-cap=1000000000000000")
    assert (outcome.status, outcome.stdout, outcome.kinds) == (0, "finished\n", [])
    assert outcome.stderr.count("is left to run on") == 1


@pytest.mark.parametrize(
    "header", ["long k = 0; k < 1L << 47; k++", "long k = 1L << 47; k != 0; k -= 2"]
)
def test_a_loop_that_is_proven_finite_outlasts_both(run, header):
    outcome = run(f"for ({header}) if (words[0]) break;", WAIT, "--loop-cap=1000")
    assert (outcome.status, outcome.stdout, outcome.kinds) == (0, "finished\n", [])


@pytest.mark.parametrize(
    ("body", "items"),
    [
        (SPIN, 1),
        ("while (words[0] == 0) barrier(CLK_GLOBAL_MEM_FENCE);", 4),
        ("while (words[0] == 0) if (get_group_id(0) > 0) barrier(CLK_GLOBAL_MEM_FENCE);", 4),
        ("for (ulong k = 0; k < get_global_id(0) - 1; k++) if (words[0]) break;", 1),
    ],
)
def test_a_loop_past_both_is_cut(run, body, items):
    outcome = run(body, f"launch(items={items}); queue.finish()", "--loop-cap=1000")
    (finding,) = (each for each in outcome.findings if each["severity"] == "error")
    assert (finding["kind"], finding["locations"][0]["line"]) == ("loop-cap", 3)
    assert "the time limit had passed" in finding["message"]


@pytest.mark.parametrize(
    "wait",
    [
        "queue.finish()",
        "event.wait()",
        "cl.enqueue_marker(queue).wait()",
        "cl.enqueue_copy(queue, np.zeros(4, np.int32), shared)",
        "cl.enqueue_copy(queue, np.zeros(4, np.int32), shared, is_blocking=False).wait()",
        "cl.enqueue_map_buffer(queue, shared, cl.map_flags.READ, 0, (4,), np.int32)",
        "cl.enqueue_marker(cl.CommandQueue(context), wait_for=[event]).wait()",
    ],
)
def test_every_wait_fails_after_a_cut(run, wait):
    script = f"""
        event = launch()
        for attempt in range(2):
            try:
                {wait}
            except cl.Error:
                print("failed")
    """
    outcome = run(SPIN, script, "--loop-cap=1000")
    assert (outcome.status, outcome.stdout) == (1, "failed\nfailed\n"), outcome.stderr


def test_a_cut_shows_in_the_event_and_spares_a_new_context(run):
    script = """
        event, statuses = launch(), []
        event.set_callback(cl.command_execution_status.COMPLETE, statuses.append)
        while event.command_execution_status > 0 or not statuses:
            time.sleep(0.01)
        print(event.command_execution_status, *statuses)
        try:
            launch("seven")
        except cl.Error as error:
            print(error.code)
        connect()
        launch("seven").wait()
        print(words[2])
    """
    outcome = run(SPIN, script, "--loop-cap=1000")
    assert (outcome.stdout, outcome.kinds) == ("-5 -5\n-5\n7\n", ["loop-cap"]), outcome.stderr


@pytest.mark.parametrize(("kind", "cap"), [("loop-cap", 1000), ("timeout", 0)])
def test_a_cut_cannot_be_suppressed(kcheck, run, kind, cap):
    script = """
        try:
            launch().wait()
        except cl.Error:
            pass
    """
    kcheck.write("*\n", "all.supp")
    options = [f"--loop-cap={cap}", "--timeout=0.5", "--write-suppressions=new.supp"]
    body = f"{SPIN} // kcheck-ignore: {kind}"
    outcome = run(body, script, *options, "--suppressions=all.supp")
    assert (outcome.status, outcome.kinds) == (1, [kind])
    assert "this suppression has no effect" in outcome.stderr
    assert "kernel=spin" not in (kcheck.folder / "new.supp").read_text()


def test_a_time_limit_holds_for_a_proven_loop_with_a_slow_body(run):
    step = "x = tgamma(1 + fmod(fabs(tan(x * 1e9)), 2)) + pow(x, 0.3);"
    body = f"double x = 1.3; for (int k = 0; k < 1000000; k++) {{ {step * 32} }} words[2] = x;"
    outcome = run(body, "launch().wait()", "--timeout=0.3")
    assert (outcome.status, outcome.kinds) == (1, ["timeout"])
