"""The debugger's commands, on recordings that are made once and opened with no device."""

import os
import pty
import random
import select

import pytest
from conftest import Kcheck
from debugging import HELPERS, converse, expect
from sample_kernels import REDUCTION


@pytest.fixture(scope="module")
def kcheck(tmp_path_factory):
    kcheck = Kcheck(tmp_path_factory.mktemp("recordings"))
    # With a byte-order mark, CRLF, Latin-1 and a space in its name, as some editors save a file.
    helpers = HELPERS.replace("\n    ", "\r\n").removeprefix("\r\n").replace("0;", "0; // \xe9", 1)
    kcheck.write(b"\xef\xbb\xbf" + helpers.encode("latin-1"), "my helpers.cl")
    for name, file in ("reduction", kcheck.write(REDUCTION)), ("helpers", "my helpers.cl"):
        assert kcheck("debug", "-batch", "--save", name, file).status == 0
        (kcheck.folder / file).unlink()
    kcheck.environment["OCL_ICD_VENDORS"] = "/no/drivers"
    return kcheck


def test_stepping_through_calls(kcheck):
    script = [
        ("n", "14\t  out[i] = norm("),
        ("s", "norm (row=in+0) at my helpers.cl:7\n7\t  float sum = 0; // <E9>"),
        ("n 2", "9\t    ADD("),
        ("s", "square (x=0) at my helpers.cl:5"),
        ("bt", "#1  norm (row=in+0) at my helpers.cl:9\n#2  k (in=in+0, out=out+0) at"),
        ("who x", "passed 0 at my helpers.cl:9"),
        ("reverse-finish", "9\t    ADD("),
        ("n 4", "9\t    ADD("),
        ("i lo", "sum = 0.25\nj = 2"),
        ("rn", "8\t  for"),
        ("rs", "square (x=0.5)"),
        ("f 1", "#1  norm"),
        ("fin", "15\t}"),
        ("who out[0]", "wrote 3.5 at my helpers.cl:14"),
        ("goto-write out[0]", "k (in=in+0, out=out+0) at my helpers.cl:14"),
        ("p out[0]", 0),
        ("fin", "the kernel is the outermost frame"),
        ("up", "frame 0 is the outermost"),
        ("l 2,3", "2\t#define WIDTH 4\n3\t#define AT"),
        ("l", "4\t#define ADD"),
        ("rc", "This is the start of work-item (0,0,0).\n13\t"),
        ("re", "fits reverse-step, reverse-next"),
        ("b 4", "line 4 defines a macro"),
        ("b my helpers.cl:6", "Breakpoint 1 at my helpers.cl:7"),
        ("b other.cl:6", "no code in 'other.cl'"),
        ("b 9 if nothing", "there is no `nothing` here"),
        ("help rc", "continue, backwards"),
    ]
    expect(kcheck, ["helpers"], script)


def test_habits_from_gdb(kcheck):
    script = [
        "set pagination off",
        ("set var i = 3", "a recording cannot be changed"),
        ("b +1", "Breakpoint 1 at my helpers.cl:14"),
        ("b 'my helpers.cl':9", "Breakpoint 2 at my helpers.cl:9"),
        ("clear 14", "Deleted breakpoint 1."),
        ("clear 14", "no breakpoint at my helpers.cl:14"),
        ("c", "Breakpoint 2"),
        ("bt full", "sum = 0\nj = 0\n#1  k (in=in+0, out=out+0) at my helpers.cl:14\ni = 0"),
        "clear",
        ("until", "10\t  return sum;"),
        ("p sum", 3.5),
        ("p/d -sum", -3),
        ("p $$", 3.5),
        ("p/f $$2", 3.5),
        ("p/t (int2)(5, 2)", "(101, 10)"),
        ("p/o 8", "010"),
        ("p/u -1", 2**32 - 1),
        ("p/d (uchar)200", -56),
        ("p/c 65", "65 'A'"),
        ("p/z 1", "there is no format /z"),
        ("x/2fw row + 1", "in+1:\t0.5\t1"),
        ("x/1dw row + 2", f"\t{0x3F800000}"),
        ("x/4xb row + 2", "\t0x0\t0x0\t0x80\t0x3f"),
        ("whatis float4", "type = float4"),
        "display/x 17",
        ("info display", "1: /x 17"),
    ]
    expect(kcheck, ["helpers"], script)
    answers = converse(kcheck, ["helpers"], ["list 12,13", "list -", "list ,2", "b 9", "c", "bt 1"])
    numbers = [[int(line.split("\t")[0]) for line in text.splitlines()] for text in answers[2:4]]
    assert numbers == [list(range(2, 12)), [1, 2]]
    assert answers[-1] == "#0  norm (row=in+0) at my helpers.cl:9"


def test_options_apply_to_a_recording_or_are_refused(kcheck):
    expect(kcheck, ["--item=5", "--save=copy", "reduction"], [("p get_global_id(0)", 5)])
    assert (kcheck.folder / "copy").read_bytes() == (kcheck.folder / "reduction").read_bytes()
    for option, why in ("--item=16", "(0,0,0) to (15,0,0)"), ("--when=5:lid > 2", "need a run"):
        outcome = kcheck("debug", "-batch", option, "reduction")
        assert outcome.status == 2 and why in outcome.stderr


def test_breakpoints_go_round_the_group_and_back(kcheck):
    hits = [
        (lid, step) for lid in range(16) for step in (8, 4, 2, 1) if lid % 3 == 1 and lid < step
    ]

    def visits(command, hits):
        for lid, step in hits:
            yield command, f"Breakpoint 1, work-item ({lid},0,0)"
            yield "p step", step

    script = ["b 9 if lid % 3 == 1", *visits("c", hits), ("c", "has ended")]
    script += [*visits("rc", hits[::-1]), ("i b", f"hit {2 * len(hits)} times"), "disable 1"]
    script += ["tb 6 if step == 2 && lid == 9", ("c", "work-item (9,0,0)"), ("c", "has ended")]
    script += ["d", "b 4", ("run", "Breakpoint 3, work-item (9,0,0)")]
    expect(kcheck, ["reduction"], script)


def test_watchpoints_and_other_work_items(kcheck):
    script = [
        "item 9",
        "watch tile[1]",
        "display lid",
        ("p tile", "{<unknown> <repeats 16 times>}"),
        ("c", "Old value = <unknown>\nNew value = 3\nWork-item (1,0,0) wrote 3 at kernel.cl:5"),
        ("c", "Old value = 3\nNew value = 30\nWork-item (1,0,0) wrote 30 at kernel.cl:9"),
        ("rc", "Old value = 30\nNew value = 3\n"),
        "delete",
        ("item 1", "1: lid = 1"),
        "watch tile[lid] if tile[lid] > 50",
        ("c", "Old value = 30\nNew value = 84\n6\t"),
        ("rc", "9\t      tile[lid] += tile[lid + step];"),
        ("across step", "(0,0,0) to (3,0,0)   4\n(4,0,0) to (15,0,0)  4  [not here"),
        ("item 7", "Work-item (7,0,0) does not pass kernel.cl:9 at this time"),
        ("item 16", "record again with --item 16,0,0"),
        ("x/2 tile", "note: work-item (1,0,0) writes there at kernel.cl:9"),
        ("x sums", "other groups' writes are not recorded"),
    ]
    expect(kcheck, ["reduction"], script)


@pytest.mark.parametrize("name, memory", [("reduction", "x sums"), ("helpers", "x out")])
def test_a_random_walk_finds_each_state_as_it_was(kcheck, name, memory):
    look = ["bt", "info locals", "info args", f"frame {2 * (name == 'helpers')}", memory]

    def states(moves):
        answers = converse(kcheck, [name], ["item 1", *(c for m in moves for c in (m, *look))])[2:]
        return [
            answers[at + 1 : at + 1 + len(look)] for at in range(0, len(answers), len(look) + 1)
        ]

    forwards = states(["start", *["step"] * 40])
    last = forwards.index(forwards[-1])
    assert 12 < last < 39
    chance = random.Random(7)
    places, moves = [0], []
    for _ in range(300):
        goal = chance.randrange(last + 1)
        if distance := goal - places[-1]:
            moves.append(f"{'step' if distance > 0 else 'reverse-step'} {abs(distance)}")
            places.append(goal)
    assert states(moves) == [forwards[place] for place in places[1:]]


def test_scripts_and_statuses(kcheck):
    outcome = kcheck("debug", "-ex", "next", "-ex", "p lid + 5", "-batch", "reduction")
    assert (outcome.status, outcome.stdout.splitlines()[-1]) == (0, "$1 = 5")
    outcome = kcheck("debug", "-ex", "p nothing", "-ex", "quit", "-ex", "p 1", "reduction")
    assert (outcome.status, outcome.stderr) == (2, "error: there is no `nothing` here\n")
    assert "$1" not in outcome.stdout
    whole = (kcheck.folder / "reduction").read_bytes()
    later = whole.replace(b"\n", b"99\n", 1)
    for text, why in (whole[:-9], "damaged"), (whole[:18], "damaged"), (later, "later version"):
        outcome = kcheck("debug", kcheck.write(text, "broken"))
        assert outcome.status == 2 and why in outcome.stderr


def test_lines_can_be_edited_at_a_terminal(kcheck):
    ours, theirs = pty.openpty()
    kcheck.wrapper = ["env", "TERM=xterm", "setsid", "--ctty"]
    child = kcheck.start("debug", "reduction", stdin=theirs, stdout=theirs, stderr=theirs)

    def answer_to(keys, wanted=b""):
        os.write(ours, keys)
        seen = b""
        while b"(kcheck) " not in seen.partition(wanted or b"\n")[2]:
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 4096)

    try:
        answer_to(b"", b"Type `help`")
        answer_to(b"p 12\x1b[D+\r", b"$1 = 3")
        answer_to(b"\x1b[A0\r", b"$2 = 21")
        answer_to(b"next\r", b"tile[lid] = in")
        answer_to(b"\r", b"for (int step")
        answer_to(b"\x03\rp 40 + 2\r", b"= 42")
        os.write(ours, b"quit\r")
        assert child.wait(60) == 0
    finally:
        child.kill()
        os.close(ours)
        os.close(theirs)
