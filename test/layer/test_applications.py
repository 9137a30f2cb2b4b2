"""The layer inside whole processes: settings, caches, crashes and debuggers."""

import os

import pytest
from conftest import BUILD, PRELUDE

SOURCE = """
    kernel void add(global int *out) { out[get_global_id(0)] += 1; }
    kernel void twice(global int *out) { out[get_global_id(0)] *= 2; }
    kernel void say(global int *out) { printf("item %d\\n", (int)get_global_id(0)); }
"""


@pytest.fixture
def app(kcheck):
    kcheck.write(SOURCE)
    program = BUILD / "test/layer/example_application"
    return lambda words: [program, *words.split()]


@pytest.fixture
def bare(kcheck):
    def run(command, **variables):
        outcome = kcheck.bare(["env", *map("=".join, variables.items()), *command])
        assert outcome.status == 0, outcome.stderr
        return outcome

    return run


def test_a_finding_names_its_launch_and_the_hosts_calls(kcheck, app):
    outcome = kcheck.run(app("build kernel.cl add=4 add=5 add=6 show"))
    assert (outcome.status, outcome.stdout) == (1, "3 3 3 3\n")
    assert {finding["launch"] for finding in outcome.findings} == {2}
    launch, main = outcome.findings[0]["host_stack"][:2]
    assert launch.startswith("launch (") and "example_application.c:" in launch
    assert main.startswith("main (")


def test_a_python_host_gives_python_frames_despite_its_own_warm_cache(kcheck):
    script = """
        source = "kernel void k(global int *out) { out[get_global_id(0)] = 1; }"
        def overflow():
            build(source).k(queue, (5,), None, empty_buffer(16))
        overflow()
        queue.finish()
    """
    command = kcheck.application(script)
    assert kcheck.bare(command).status == 0
    stack = kcheck.run(command).findings[0]["host_stack"]
    file, line = kcheck.folder / "app.py", PRELUDE.count("\n") + 4
    assert stack[-2:] == [f"overflow ({file}:{line})", f"<module> ({file}:{line + 1})"]


def test_a_kernel_may_be_named_like_a_built_in(kcheck):
    kcheck.write("kernel void step(global int *out) { out[4] = 1; }")
    script = """
        (kernel,) = build(open("kernel.cl").read()).all_kernels()
        kernel(queue, (1,), None, empty_buffer(16)).wait()
    """
    outcome = kcheck.run(kcheck.application(script), "--kernel", "step")
    assert outcome.kinds == ["out-of-bounds"]


def test_a_shadow_that_does_not_fit_costs_only_the_race_check(kcheck):
    kcheck.environment["POCL_MEMORY_LIMIT"] = "1"
    outcome = kcheck.check("""
        // kcheck-launch: k global=2 big=[50000000] small=[1]
        kernel void k(global char *big, global int *small) {
          big[get_global_id(0) ? 50000000 : 0] = 1;
          small[0] = get_global_id(0);
        }
    """)
    assert sorted(outcome.kinds) == ["data-race", "out-of-bounds"]
    assert outcome.summary["unchecked_launches"] == 1
    assert "too little memory to check `big`" in outcome.stderr


def test_findings_and_prints_survive_a_kill(kcheck, app):
    outcome = kcheck.run(app("build kernel.cl add=5 say=2 show kill"))
    assert outcome.stdout == "item 0\nitem 1\n1 1 1 1\n"
    assert set(outcome.kinds) == {"out-of-bounds"}


@pytest.mark.parametrize(
    ("options", "faulty"),
    [
        (["--kernel", "tw*"], {"twice"}),
        (["--exclude-kernel", "twice"], {"add"}),
        (["--launch-skip", "1"], {"twice"}),
        (["--launch-count", "1"], {"add"}),
        (["--kernel", "twice", "--launch-skip", "1"], set()),
    ],
)
def test_filters_leave_launches_out_without_calling_them_unchecked(kcheck, app, options, faulty):
    # Harmless where it is not checked: drivers round a buffer's 16 bytes up.
    outcome = kcheck.run(app("build kernel.cl add=5 twice=5 show"), *options)
    assert outcome.stdout == "2 2 2 2\n"
    assert {finding["kernel"] for finding in outcome.findings} == faulty
    assert (outcome.summary["launches"], outcome.summary["unchecked_launches"]) == (2, 0)


def test_stops_at_the_first_error(kcheck, app):
    outcome = kcheck.run(app("build kernel.cl add=4 show add=5 show twice=5"), "--stop-on-error")
    assert (outcome.status, outcome.stdout) == (1, "1 1 1 1\n")
    assert {finding["kernel"] for finding in outcome.findings} == {"add"}


def test_a_source_is_named_after_the_file_with_its_text(kcheck, app):
    text = (kcheck.folder / "kernel.cl").read_bytes().replace(b"\n", b"\r\n")
    saved = kcheck.folder / kcheck.write(text, "my sources/deep/saved.cl")
    outcome = kcheck.run(app("build kernel.cl twice=5 show"), "--source-dir", "my sources")
    place = outcome.findings[0]["locations"][0]
    assert (place["file"], place["line"]) == (str(saved), 2)


def test_a_saved_binary_is_the_original_and_is_checked_later(kcheck, app, bare):
    kcheck.run(app("build kernel.cl save saved.bin"))
    outcome = kcheck.run(app("load saved.bin add=5 show"))
    assert (outcome.stdout, set(outcome.kinds)) == ("1 1 1 1\n", {"out-of-bounds"})
    assert bare(app("load saved.bin add=4 show")).stdout == "1 1 1 1\n"


def test_a_foreign_binary_runs_and_is_explained(kcheck, app, bare):
    bare(app("build kernel.cl save saved.bin"))
    outcome = kcheck.run(app("load saved.bin add=4 show"), "--cache-size", "0")
    assert (outcome.status, outcome.stdout) == (2, "1 1 1 1\n")
    assert outcome.summary["unchecked_launches"] == 1
    assert "came as a binary" in outcome.stderr


def test_a_damaged_cache_changes_nothing(kcheck, app):
    command = app("build kernel.cl add=5 show")
    first = kcheck.run(command, "--cache-dir", "cache")
    entries = [path for path in (kcheck.folder / "cache").iterdir() if path.is_file()]
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-9])
    assert entries and first.findings
    assert kcheck.run(command, "--cache-dir", "cache").report == first.report


def test_variables_alone_give_a_report(kcheck, app, bare):
    command = app("build kernel.cl add=5 show")
    layer = str(BUILD / "lib/libkcheck.so")
    assert "[out-of-bounds]" in bare(command, OPENCL_LAYERS=layer).stderr
    logged = bare(command, OPENCL_LAYERS=f"{layer}:{layer}", KCHECK_LOG_FILE="log.txt")
    assert (logged.stdout, logged.stderr) == ("1 1 1 1\n", "")
    assert "1 launch" in (kcheck.folder / "log.txt").read_text()
    refused = bare(app("build kernel.cl add=4 show"), OPENCL_LAYERS=layer, KCHECK_LOOP_CAP="lots")
    assert refused.stdout == "1 1 1 1\n" and "KCHECK_LOOP_CAP: 'lots'" in refused.stderr


def test_a_crashing_rewriter_leaves_the_application_running(kcheck, app, bare):
    name = "lib/libkcheck.so"
    layer = kcheck.folder / kcheck.write((BUILD / name).read_bytes(), name)
    rewriter = kcheck.write("#!/bin/sh\nkill -KILL $$\n", "libexec/kcheck/kcheck-rewrite")
    (kcheck.folder / rewriter).chmod(0o755)
    done = bare(app("build kernel.cl add=4 show"), OPENCL_LAYERS=str(layer))
    assert done.stdout == "1 1 1 1\n"
    assert "rewriter was ended by SIGKILL" in done.stderr


def test_the_debugger_stops_in_the_faulty_launch(kcheck, app):
    script = ["-ex", "run", "-ex", "backtrace", "-ex", "print items", "-ex", "continue"]
    command = app("build kernel.cl add=4 add=7 add=4 show")
    outcome = kcheck.run(["gdb", "-nx", "-batch", *script, "--args", *command], "--trap")
    for expected in ["SIGTRAP", " in launch (", "$1 = 7", "3 3 3 3", "exited normally"]:
        assert expected in outcome.stdout
    assert kcheck.run(command, "--trap").stdout == "3 3 3 3\n"


def test_memory_stays_flat_over_many_launches(kcheck, app):
    outcome = kcheck.run(app("build kernel.cl add=5 many 5000 memory many 30000 memory"))
    before, after = (int(pages) * os.sysconf("SC_PAGESIZE") for pages in outcome.stdout.split())
    assert after - before < 2 << 20
    assert outcome.summary["launches"] == 35001
