"""Comments and files that hide findings."""

SPILLS = """
    #define PUT(i) p[i] = 1 /* kcheck-ignore: out-of-bounds */
    // kcheck-launch: k global=2 p=[4] q=[1]
    kernel void k(global int *p, global int *q) {
        size_t i = get_global_id(0);
        PUT(4 + i);
        q[0] = i; // kcheck-ignore: null-pointer, data-race because any one may win
        p[i] = 1; // kcheck-ignore: data-rase
        p[i] = 2; // kcheck-ingore: data-race
        // kcheck-ignore: out-of-bounds
        p[9 + i] = sizeof "// kcheck-ignore: out-of-bounds";
    }
    kernel void idle(global int *p) { p[9] = 1; } // kcheck-ignore: out-of-bounds
"""

TWO_FAULTS = """
    // kcheck-launch: k global=2 p=[4] q=[1]
    kernel void k(global int *p, global int *q) {
        p[4 + get_global_id(0)] = '"';
        q[0] = get_global_id(0);
    }
"""


def states(outcome):
    return [
        (entry["location"]["line"], "problem" if "problem" in entry else entry["used"])
        for entry in outcome.report["suppressions"]
    ]


def test_a_comment_hides_its_kinds_on_its_line(kcheck):
    outcome = kcheck.check(SPILLS)
    assert [finding["locations"][0]["line"] for finding in outcome.findings] == [10]
    hidden = [entry["finding"]["kind"] for entry in outcome.report["suppressed"]]
    assert (outcome.status, hidden) == (1, ["out-of-bounds", "data-race"])
    problems = [(line, "problem") for line in (7, 8, 9)]
    assert states(outcome) == [(1, True), (6, False), (6, True), *problems]
    assert "kernel.cl:6:33: note: this suppression is unused" in outcome.stderr
    assert "there is no kind 'data-rase'" in outcome.stderr
    assert "this comment is ignored" not in outcome.stderr
    assert outcome.stderr.endswith("; 2 findings suppressed\n")


def test_a_written_file_hides_todays_findings_and_no_later_one(kcheck):
    rules = kcheck.folder / "known.supp"
    name = kcheck.write(TWO_FAULTS, "a [b].cl")
    assert kcheck("--write-suppressions", rules, name).status == 1
    outcome = kcheck("--suppressions", rules, "--strict", "--json=report.json", f"./{name}")
    assert (outcome.status, outcome.summary["suppressed"]) == (0, 2)
    assert "unused" not in outcome.stderr

    moved = TWO_FAULTS.replace("q[0] =", "p[9 + get_global_id(0)] = 0;\n  q[0]   =")
    before = rules.read_text() + "# Kept.\n"
    rules.write_text(before)
    options = [f"--suppressions={rules}", f"--write-suppressions={rules}", "--json=report.json"]
    outcome = kcheck(*options, kcheck.write(moved, name))
    assert (outcome.status, outcome.kinds) == (1, ["out-of-bounds"])
    assert rules.read_text().removeprefix(before) == (
        r'out-of-bounds kernel=k file="a \\[b].cl" code="p[9 + get_global_id(0)] = 0;"' + "\n"
    )


def test_rules_that_match_nothing_are_reported(kcheck):
    kcheck.write("", "other.cl")
    rules = [
        "\ufeff* kernel=k\tfile=*.cl # All.",
        "data-race kernel=q*",
        "out-of-bound",
        "data-race kernal=k",
        'data-race file="a b',
        "data-race file=other.cl",
        "loop-cap",
    ]
    kcheck.write("\r\n".join(rules).encode(), "rules")
    options = ["--suppressions", "rules", "--checks", "-loops"]
    outcome = kcheck.check(TWO_FAULTS, *options)
    assert outcome.status == 0
    assert states(outcome) == [(1, True), (2, False), *[(line, "problem") for line in (3, 4, 5)]]
    assert "rules:4:1: warning: this suppression is ignored: 'kernal' is none of" in outcome.stderr
    assert kcheck.check(TWO_FAULTS, *options, "--strict").status == 1

    kcheck.write("format 2\n", "later")
    for path, message in [("later", "is in format 2"), ("absent", "cannot read 'absent'")]:
        outcome = kcheck("run", "--suppressions", path, "--", "true")
        assert outcome.status == 2 and message in outcome.stderr


def test_a_hidden_error_does_not_stop_an_application(kcheck):
    script = """
        program = build('''
            kernel void known(global int *p) { p[4] = 1; }
            kernel void fresh(global int *p) { p[5] = 1; }''')
        for kernel in program.known, program.fresh:
            kernel(queue, (1,), None, empty_buffer(16))
            queue.finish()
            print("went on", flush=True)
    """
    kcheck.write('out-of-bounds kernel=known file="<program *>"', "rules")
    outcome = kcheck.run(kcheck.application(script), "--stop-on-error", "--suppressions", "rules")
    assert (outcome.status, outcome.stdout) == (1, "went on\n")
    assert [finding["kernel"] for finding in outcome.findings] == ["fresh"]
    assert outcome.summary["suppressed"] == 1


def test_comments_in_other_spellings(kcheck):
    outcome = kcheck.check(
        """
        kernel void k(global int *p) { // kcheck-launch: k global=1 p=[1]
            p[1] = 1; /// KCHECK_IGNORE:\u00a0out-of-bounds
            p[2] = 1; /** kcheck ignore: out-of-bounds */
            p[3] = 1; // kchek-ignore: out-of-bounds
            p[0] = 1; // Others ignore: this, and kcheck ignores it.
        }
        """
    )
    assert (outcome.summary["suppressed"], outcome.summary["errors"]) == (2, 1)
    problems = [each for each in outcome.report["suppressions"] if "problem" in each]
    assert [each["location"]["line"] for each in problems] == [4]
