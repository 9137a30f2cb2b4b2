"""`kcheck run` as a parent: statuses, signals, the terminal and the environment."""

import os
import pty
import signal
import sys

import pytest

SPILL = """
program = build("kernel void k(global int *p) { p[4] = 1; }")
program.k(queue, (1,), None, empty_buffer(16))
queue.finish()
"""


@pytest.mark.parametrize(
    ("ending", "status"), [("", 1), ("sys.exit(7)", 7), ("os.kill(os.getpid(), 9)", 137)]
)
def test_findings_survive_any_end(kcheck, ending, status):
    outcome = kcheck.run(kcheck.application(SPILL, ending))
    assert (outcome.status, outcome.kinds) == (status, ["out-of-bounds"])
    assert ("SIGKILL" in outcome.stderr) == (status == 137)


def test_a_cause_is_shown_once_over_all_processes(kcheck):
    twice = ["sh", "-c", '"$@"; "$@"', "sh", *kcheck.application(SPILL)]
    outcome = kcheck.run(twice, "--log-file", "log")
    assert outcome.findings[0]["count"] == 2 and outcome.stderr == ""
    assert (kcheck.folder / "log").read_text().count("[out-of-bounds]") == 1


def test_findings_appear_while_the_application_runs(kcheck):
    with kcheck.start("run", "--", *kcheck.application(SPILL, "print(input())")) as command:
        assert "[out-of-bounds]" in command.stderr.readline()
        assert command.communicate("still here\n")[0] == "still here\n"


def test_a_signal_sent_to_kcheck_goes_to_the_application(kcheck):
    # Python runs no handler during a blocking call that began just after the signal came.
    script = (
        "import signal, sys, time; signal.signal(signal.SIGTERM, lambda *_: sys.exit(5))\n"
        "print(flush=True)\nfor _ in range(6000): time.sleep(0.01)"
    )
    with kcheck.start("run", "--", sys.executable, "-c", script) as command:
        command.stdout.readline()
        command.terminate()
        assert command.wait() == 5


def test_control_c_belongs_to_the_application(kcheck):
    script = (
        "import signal, sys; seen = []; signal.signal(signal.SIGINT, lambda *_: seen.append(1))\n"
        "print('ready', flush=True); input(); sys.exit(10 + len(seen))"
    )
    child, terminal = pty.fork()
    if child == 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execv(kcheck.path, [kcheck.path, "run", "--", sys.executable, "-c", script])
    with os.fdopen(terminal, "r+b", buffering=0) as screen:
        assert b"ready" in screen.readline()
        screen.write(b"\x03")
        screen.write(b"\n")
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 11


def test_an_application_without_opencl_is_told_apart_from_one_without_launches(kcheck):
    plain = kcheck.run(["true"])
    assert plain.status == 0 and "layer never started" in plain.stderr
    idle = kcheck.run([sys.executable, "-c", "import pyopencl; pyopencl.get_platforms()"])
    assert idle.status == 0 and "layer never started" not in idle.stderr
    assert "no launch was seen" in idle.stderr
    assert kcheck.run(["true"], "--strict").status == 2


def test_other_layers_and_the_applications_own_options_are_kept(kcheck):
    kcheck.environment["OPENCL_LAYERS"] = "other.so"
    outcome = kcheck("run", "sh", "-c", 'echo "$OPENCL_LAYERS" "$0"', "--json")
    assert outcome.stdout.startswith("other.so:/")
    assert outcome.stdout.endswith("libkcheck.so --json\n")


def test_no_temporary_file_is_left(kcheck):
    kcheck.environment["TMPDIR"] = str(kcheck.folder)
    assert "kcheck-" in kcheck("run", "ls").stdout
    assert not list(kcheck.folder.iterdir())
