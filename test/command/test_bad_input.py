"""Whatever cannot be checked gets its cause, its place and status 2."""

import pytest

KERNEL = "kernel void k(global int *out, local int *room) { out[0] = 1; }\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no file to check"),
        (["--nonsense", "a.cl"], "there is no option --nonsense"),
        (["a.cl", "--json"], "--json needs a value"),
        (["--strict=1", "a.cl"], "--strict takes no value"),
        (["--timeout", "soon", "a.cl"], "--timeout: 'soon' is not a number of seconds"),
        (["--checks", "bound", "a.cl"], "there is no check 'bound'"),
        (["--trap", "a.cl"], "'kcheck FILE' takes no --trap"),
        (["--json=r", "--sarif=r", "a.cl"], "another report goes to 'r' already"),
        (["report"], "no report to read"),
        (["instrument", "a.cl", "-o-", "--header=a.cl"], "not a name for a variable"),
        (["run"], "no application to run"),
        (["run", "-DX", "--", "true"], "takes no build options"),
        (["run", "--timeout", "-5", "--", "true"], "--timeout: '-5' is not a number of seconds"),
        (["run", "--", "./absent"], "cannot run './absent': No such file"),
        (["instrument", "a.cl"], "give -o OUT"),
        (["instrument", "a.cl", "-o", "./a.cl"], "will not write over './a.cl'"),
        (["--json", "a.cl", "b.cl"], "will not write a report to 'a.cl'"),
        (["--json", "no/such.json", "a.cl"], "cannot write 'no/such.json'"),
        (["absent.cl"], "cannot read 'absent.cl': No such file"),
        (["/bin/sh"], "use 'kcheck run -- APP'"),
        (["/dev/zero"], "larger than the limit of 32 MiB"),
        (["--device", "abacus", "a.cl"], "no device or platform has 'abacus' in its name; there"),
        (["--kernel", "q*", "a.cl"], "it has `k`"),
        (["--dump", "in", "a.cl"], "has a buffer named `in`"),
    ],
)
def test_command_lines(kcheck, arguments, message):
    kcheck.write(KERNEL, "a.cl")
    outcome = kcheck(*arguments)
    assert outcome.status == 2 and message in outcome.stderr
    assert (kcheck.folder / "a.cl").read_text() == KERNEL


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("k global=4 out=[4 room=[1]", 37, "expected ']'"),
        ("q global=4", 19, "the file has no kernel `q`; it has `k`"),
        ("k global=4 in=[4]", 30, "has no argument `in`; it has `out`, `room`"),
        ("k global=4 out=[4]", 19, "lacks an argument; add, for example, room=[64]"),
        ("k global=9 local=2 out=[1] room=[1]", 30, "global size 9 is no multiple of the local"),
        ("k global=99999 local=99999 out=[1] room=[1]", 34, "a work-group of 99999 work-items"),
        ("k global=1 out=[1] room=[99999999]", 43, "needs 399999996 bytes of local memory"),
        ("k global=1 out=[99999999999999] room=[1]", 34, "more than the device's largest buffer"),
        ("k global=1 out=@absent.npy room=[1]", 34, "cannot read 'absent.npy'"),
    ],
)
def test_launch_lines(kcheck, line, column, message):
    outcome = kcheck.check(f"{KERNEL}// kcheck-launch: {line}\n")
    assert outcome.status == 2
    first = outcome.stderr.splitlines()[0]
    assert first.startswith(f"kernel.cl:2:{column}: error: ") and message in first
    assert outcome.report["failures"][0]["location"]["column"] == column


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"\nkernel void k(void) { nope(); }", "kernel.cl:2:23: error: use of undeclared"),
        (b"int helper(void) { return 1; }", "'kernel.cl' has no kernel"),
        (b"", "'kernel.cl' has no kernel"),
        (KERNEL.encode("utf-16"), "save it as UTF-8"),
        (b"// kcheck-options: TILE=4\n", "kernel.cl:1:20: error: 'TILE=4' is no build option"),
        (b"// kcheck-options: -dTILE\n", "'-dTILE' is no build option"),
        (b"/* kcheck-options: -DA=1, -DB */", "'-DA=1,': only blanks separate"),
        (b"void absent(void); kernel void k(void) { absent(); }", "absent"),
    ],
)
def test_sources(kcheck, source, message):
    outcome = kcheck.check(source)
    assert outcome.status == 2 and message in outcome.stderr


def test_a_misspelt_line_is_pointed_out(kcheck):
    outcome = kcheck.check("// kcheck-lanuch: k global=1\nkernel void k(void) {}")
    assert outcome.status == 2 and "1:4: error: this is misspelt" in outcome.stderr


def test_no_device(kcheck):
    kcheck.environment["OCL_ICD_VENDORS"] = str(kcheck.folder)
    for outcome in (kcheck.check(KERNEL), kcheck("devices")):
        assert outcome.status == 2 and "there is no OpenCL device" in outcome.stderr


def test_a_crash_in_the_driver_names_the_signal_and_the_launch(kcheck):
    source = "// kcheck-launch: k global=1 p=null\nkernel void k(global int *p) { *p = 1; }"
    outcome = kcheck.check(source, "--checks", "none", "--device", "pocl")
    assert outcome.status == 2
    assert "kernel.cl:1:19: error: " in outcome.stderr
    assert "SIGSEGV" in outcome.stderr and "the launch of `k`" in outcome.stderr


def test_help_shows_each_commands_own_options(kcheck):
    files, run = kcheck("--help"), kcheck("run", "--help")
    assert (files.status, run.status) == (0, 0)
    assert "[KCHECK_DUMP]" in files.stdout and "--trap" not in files.stdout
    assert "[KCHECK_TRAP]" in run.stdout and "--dump" not in run.stdout
    profile = kcheck("profile", "--help").stdout
    assert "--jobs" in files.stdout and "--jobs" not in profile and "--dump" in profile
    assert kcheck("--version").stdout.startswith("kcheck 0.")
