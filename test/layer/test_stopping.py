"""Time-outs and Ctrl-C, for files and for applications."""

import json
import os
import signal
import time

import pytest
from spinning import HOST

SOURCE = """
    kernel void spin(volatile global int *flag) {
      if (get_global_id(0) == 0) printf("begun\\n");
      flag[1] = 1;
      while (flag[0] == 0) {}
    }
    kernel void meet(volatile global int *flag) {
      while (flag[0] == 0) barrier(CLK_GLOBAL_MEM_FENCE);
    }
    kernel void done(volatile global int *flag) { printf("done\\n"); }
"""
SPIN_LINE, MEET_LINE = 4, 7

HELPERS = """
import ctypes

def handler_address():
    action = (ctypes.c_void_p * 32)()
    ctypes.CDLL(None).sigaction(signal.SIGINT, None, action)
    return action[0]

def finish_and_reconnect():
    try:
        queue.finish()
    except cl.Error:
        print("failed")
    connect()

def interrupt():
    os.kill(os.getpid(), signal.SIGINT)
"""


@pytest.fixture
def run(kcheck):
    def run_script(script, *options):
        kcheck.write(SOURCE)
        return kcheck.run(kcheck.application(HOST, HELPERS, script), "--loop-cap=0", *options)

    return run_script


def lines_of(findings, kind="timeout"):
    return [finding["locations"][0]["line"] for finding in findings if finding["kind"] == kind]


def test_a_files_launches_go_on_after_a_timeout(kcheck):
    lines = [f"--launch={name} global=4 local=2 flag=[1]" for name in ["spin", "meet", "done"]]
    outcome = kcheck.check(SOURCE, "--loop-cap=0", "--timeout=0.5", *lines)
    assert (outcome.status, outcome.stdout) == (1, "begun\n" + 4 * "done\n")
    assert lines_of(outcome.findings) == [SPIN_LINE, MEET_LINE]
    assert lines_of(outcome.findings, "out-of-bounds") == [3]


def test_a_proven_loop_inside_a_macros_do_can_be_stopped(kcheck):
    source = """
        kernel void grind(global float *out, int n) {
          float x = get_global_id(0);
          do { for (int k = 0; k < n; k++) x = sin(x) + 1; } while (0);
          out[get_global_id(0)] = x;
        }
    """
    launch = "--launch=grind global=4194304 local=64 out=[4194304] n=20000"
    outcome = kcheck.check(source, "--timeout=0.5", launch)
    assert lines_of(outcome.findings) == [3]


def test_a_file_that_cannot_be_stopped_is_ended(kcheck):
    launch = "--launch=spin global=1 flag=[3]"
    outcome = kcheck.check(SOURCE, "--checks=-loops", "--timeout=0.5", launch)
    assert (outcome.status, lines_of(outcome.findings)) == (1, [1])
    assert "could not be stopped" in outcome.stderr


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_ctrl_c_shows_where_a_files_launch_was(kcheck, send):
    options = ["--loop-cap=0", "--timeout=0", "--json=saved.json"]
    # The first launch leaves the driver nothing to compile for the second.
    lines = [f"--launch=spin global=1 flag={{{first},0,0}}" for first in [1, 0, 1]]
    with kcheck.start(*options, *lines, kcheck.write(SOURCE), start_new_session=True) as process:
        assert process.stdout.readline() == "begun\n"
        time.sleep(1.5)
        send(process.pid, signal.SIGINT)
        assert (process.wait(60), process.stdout.read()) == (130, "begun\n")
    report = json.loads((kcheck.folder / "saved.json").read_text())
    assert lines_of(report["findings"]) == [SPIN_LINE]


def test_an_applications_queued_launches_are_stopped_in_turn(run):
    script = """
        for name, items in [("spin", 1), ("meet", 4), ("done", 1)]:
            launch(name, items)
        finish_and_reconnect()
    """
    outcome = run(script, "--timeout=0.5")
    assert (outcome.status, outcome.stdout) == (1, "begun\ndone\nfailed\n")
    assert lines_of(outcome.findings) == [SPIN_LINE, MEET_LINE]


def test_an_application_goes_on_where_its_kernel_cannot_be_stopped(run):
    script = """
        launch("spin")
        once_running(end_kernel, 2)
        queue.finish()
    """
    outcome = run(script, "--timeout=0.3", "--checks=-loops")
    assert (outcome.stdout, lines_of(outcome.findings)) == ("begun\n", [1])
    assert "could not be stopped" in outcome.stderr and outcome.findings[0]["host_stack"]


def test_neither_waiting_to_start_nor_standing_still_counts(run):
    script = """
        gate = cl.UserEvent(context)
        cl.enqueue_barrier(queue, wait_for=[gate])
        launch("spin")
        time.sleep(2)
        gate.set_status(cl.command_execution_status.COMPLETE)
        pause = f"kill -STOP {os.getpid()}; sleep 2; kill -CONT {os.getpid()}"
        once_running(lambda: (os.system(pause), time.sleep(0.1), end_kernel()), 0)
        queue.finish()
    """
    outcome = run(script, "--timeout=1.5")
    assert (outcome.status, outcome.stdout, outcome.kinds) == (0, "begun\n", [])


def test_launches_that_a_filter_left_out_have_no_limit(run):
    script = """
        launch("spin")
        once_running(end_kernel, 1)
        queue.finish()
    """
    outcome = run(script, "--timeout=0.1", "--launch-skip=1")
    assert (outcome.status, outcome.kinds) == (0, [])


def test_ctrl_c_reports_and_then_takes_its_course(run):
    script = """
        try:
            launch("spin")
            once_running(interrupt, 0.5)
            finish_and_reconnect()
            print("missed")
        except KeyboardInterrupt:
            print("caught")
        connect()

        launch("spin")
        time.sleep(0.5)
        signal.signal(signal.SIGINT, lambda *_: print("handled"))
        once_running(interrupt, 0.5)
        finish_and_reconnect()

        pythons = handler_address()
        launch("spin")
        once_running(end_kernel, 0.3)
        queue.finish()
        print("restored", handler_address() == pythons)

        signal.signal(signal.SIGINT, signal.SIG_IGN)
        launch("spin")
        once_running(interrupt, 0.3)
        once_running(end_kernel, 1)
        queue.finish()

        signal.signal(signal.SIGINT, signal.SIG_DFL)
        launch("spin")
        time.sleep(0.5)
        if (child := os.fork()) == 0:
            interrupt()
            os._exit(0)
        print("child", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        once_running(interrupt, 0)
        queue.finish()
        print("survived")
    """
    outcome = run(script, "--timeout=0")
    parts = ["", "caught\n", "handled\nfailed\n", "restored True\n", "child -2\n", ""]
    assert outcome.stdout.split("begun\n") == parts
    assert (outcome.status, lines_of(outcome.findings)) == (130, [SPIN_LINE])
    assert outcome.findings[0]["count"] == 3
