"""No output takes the place of a user's file, and each may take that of its own predecessor."""

import json

import numpy as np
import pytest

KERNEL = """
    #include "shared.h"
    // kcheck-launch: k global=1 p=@in.npy
    kernel void k(global int *p) { p[AT] = 1; }
"""


@pytest.fixture
def project(kcheck):
    kcheck.write(KERNEL, "a.cl")
    kcheck.write("kernel void other(void) {}", "b.cl")
    kcheck.write("#define AT 2", "shared.h")
    kcheck.write("timeout kernel=none", "known.supp")
    kcheck.write("suppressions: known.supp", ".kcheck.yaml")
    kcheck.write("print('ran')", "app.py")
    kcheck.write('{"size": 4}', "settings.json")
    kcheck.write("", "empty.log")
    for name in "notes.log", "notes.info", "notes.sarif", "notes.supp":
        kcheck.write("Some notes.\n", name)
    kcheck.write("main.c:1:1: error: expected ';'\n", "build.log")
    kcheck.write(
        '<?xml version="1.0"?><testsuites><testsuite name="pytest"/></testsuites>', "t.xml"
    )
    kcheck.write("all: a.cl\n", "Makefile")
    np.save(kcheck.folder / "in.npy", np.arange(2))
    (kcheck.folder / "soft.npy").symlink_to("in.npy")
    (kcheck.folder / "hard.npy").hardlink_to(kcheck.folder / "in.npy")
    (kcheck.folder / "out").mkdir()
    kcheck.write("kernel void by_hand(void) {}", "out/a.cl")
    return lambda: {path: path.read_bytes() for path in kcheck.folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "words",
    [
        "instrument -o a.cl b.cl",
        "instrument a.cl -o shared.h --header text",
        "instrument a.cl -o new.cl --depfile b.cl",
        "instrument a.cl -o new.cl --depfile .kcheck.yaml",
        "instrument a.cl b.cl --output-dir out",
        "instrument a.cl --output-dir .",
        "a.cl --json shared.h",
        "a.cl --sarif known.supp",
        "a.cl --junit .kcheck.yaml",
        "a.cl --html app.py",
        "a.cl --write-suppressions shared.h",
        "a.cl --dump p=in.npy",
        "a.cl --dump p=soft.npy",
        ". --dump p=hard.npy",
        "profile a.cl --lcov in.npy",
        "profile a.cl --timeline settings.json",
        "debug a.cl --save shared.h",
        "run --log-file app.py true",
        "run --log-file empty.log -- true --input=empty.log",
        "run --json settings.json -- true",
        "run --log-file notes.log -- true",
        "run --log-file build.log -- true",
        "profile a.cl --lcov notes.info",
        "a.cl --sarif notes.sarif",
        "a.cl --write-suppressions notes.supp",
        "a.cl --junit t.xml",
        "instrument a.cl -o new.cl --depfile Makefile",
    ],
)
def test_nothing_of_the_users_is_written_over(kcheck, project, words):
    before = project()
    outcome = kcheck(*words.split())
    assert outcome.status == 2 and "will not write over" in outcome.stderr
    assert project() == before


@pytest.mark.parametrize(
    "words",
    [
        "instrument a.cl -o o.cl --depfile o1",
        "instrument a.cl -o o.h --header text",
        "instrument a.cl --output-dir new",
        "profile a.cl --json o1 --sarif o2 --junit o3 --html o4 --lcov o5 --timeline o6",
        "debug a.cl -batch --save o1 --dump p=o.npy --write-suppressions o2",
        "run --log-file o1 --write-suppressions known.supp -- true",
    ],
)
def test_an_earlier_output_is_written_over(kcheck, project, words):
    first, second = kcheck(*words.split()), kcheck(*words.split())
    assert second.status == first.status < 2, second.stderr


def test_an_output_that_was_cut_short_is_written_over(kcheck):
    words = ["run", "--color=always", "--log-file=o1", "--sarif=o2", "--junit=o3", "--", "true"]
    assert kcheck(*words).status == 0
    for length in 0, 6, 60, 200:
        for name in "o1", "o2", "o3":
            kcheck.write((kcheck.folder / name).read_bytes()[:length], name)
        assert kcheck(*words).status == 0
    kcheck.write("app.c:3:1: error: a race [data-race]\n  note: in kernel `k`\n", "o1")
    assert kcheck(*words).status == 0


def test_a_depfile_outlives_the_name_of_its_target(kcheck, project):
    for source, output in ("a.cl", "first.cl"), ("a.cl", "second.cl"), ("b.cl", "third.cl"):
        kcheck("instrument", source, "-o", output, "--depfile", "rule")
        assert (kcheck.folder / "rule").read_text().startswith(f"{output}: {source}")


def test_what_the_application_writes_is_kept(kcheck):
    outcome = kcheck("run", "--json", "result", "--", "sh", "-c", "echo 42 >result")
    assert outcome.status == 2 and (kcheck.folder / "result").read_text() == "42\n"


def test_a_shard_is_not_taken_for_the_merged_report(kcheck):
    kcheck("run", "--json", "first.json", "--", "true")
    shard = (kcheck.folder / "first.json").read_bytes()
    for glob in "r.0 r.1", "linux mac-arm mac-x86", "Windows arm", "ab a-c":
        names = [f"{name}.json" for name in glob.split()]
        for name in names:
            kcheck.write(shard, name)
        for option in "--json", "--sarif", "--html", "--write-suppressions":
            assert kcheck("report", option, *names).status == 2
        assert kcheck("--json", *names).status == 2
        assert (kcheck.folder / names[0]).read_bytes() == shard
        for _ in range(2):
            assert kcheck("report", "--json", "all.json", *names).status == 0
        assert json.loads((kcheck.folder / "all.json").read_text())["merged_reports"] == len(names)
    kcheck.write(shard, "all.json")  # As a kcheck that did not mark them wrote it.
    assert "write --json=all.json" in kcheck("report", "--json", "all.json", "r.0.json").stderr
    assert kcheck("report", "--json=all.json", "r.0.json", "r.1.json").status == 0
    numbered = kcheck("report", "--json=r.0.json", "r.1.json")
    assert numbered.status == 2 and "--json=" not in numbered.stderr


def test_ranks_that_share_a_name_lose_no_report(kcheck):
    kcheck.write("// kcheck-launch: k global=1 p=[1]\nkernel void k(global int *p) { p[1] = 1; }")
    other_rank = kcheck.write(f"'{kcheck.path}' --json=r.json kernel.cl; true", "rank.sh")
    outcome = kcheck("run", "--json=r.json", "--", "sh", other_rank)
    (own,) = kcheck.folder.glob("r.*.json")
    assert outcome.status == 2 and own.name in outcome.stderr
    assert json.loads((kcheck.folder / "r.json").read_text())["summary"]["errors"] == 1
    assert json.loads(own.read_text())["summary"]["errors"] == 0
