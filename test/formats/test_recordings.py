"""Recordings that users keep must open whole, with no device. The samples never change."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent


def replay(kcheck, name, commands):
    kcheck.environment["OCL_ICD_VENDORS"] = "/no/drivers"
    outcome = kcheck("debug", *(f"--ex={command}" for command in commands), HERE / name)
    assert (outcome.status, outcome.stderr) == (0, "")
    return outcome.stdout


def test_format_1(kcheck):
    commands = ["bt", "up", "info locals", "p in[AT(1, 1)]", "who tile[0]", "c", "p *out@3"]
    said = replay(kcheck, "recording-1.bin", [*commands, "l 1,2"])
    for line in [
        "Work-group (1,0,0), chosen for its finding, has work-items (2,0,0) to (3,0,0).",
        "Finding 1: error: write to `out[3]`",
        "#0  put (to=out+3, pair=...) at sample.cl:4",
        "tile = {5, 7}\ni = 3\npair = {first = 5, rest = (0.5, 7)}\n",
        "$1 = 3\n",
        "Work-item (2,0,0) wrote 5 at sample.cl:8",
        "$2 = {0, 0, 12}\n",
        "2\t#define AT(row, column)",
    ]:
        assert line in said


@pytest.mark.parametrize("name", ["recording-1-8127f14.bin", "recording-2.bin"])
def test_one_launch_in_both_formats(kcheck, name):
    commands = ["info locals", "p AT(LIMIT)", "who tile[0]", "p weights", "info memory", "finding"]
    said = replay(kcheck, name, commands)
    for line in [
        "Kernel `k`, launch 1, global size 4, local size 2.",
        "Work-item (3,0,0), k (flag=flag+0, data=data+0, out=out+0, n=2) at handoff.cl:18",
        "tile = {2, 3}\ni = 3\nsum = 5\npair = {first = 5, rest = (0.5, 3)}\n$1 = 3\n",
        "Work-item (2,0,0) wrote 2 at handoff.cl:10\n10\t  tile[i % 2] = AT(i);\n$2 = {10, 20}\n",
        "global int out[3], 12 bytes\nlocal int tile[2], 8 bytes\n",
        "handoff.cl:7:63: note: `out` is this argument of the kernel",
    ]:
        assert line in said


@pytest.mark.parametrize(
    ("first_line", "message"),
    [
        (b"3\n", "a later version of kcheck made it, in format 3, and this one reads up to 2"),
        (b"1\n", "it is damaged"),
        (b"0\n", "it is damaged"),
        (b"2", "it is damaged"),
    ],
)
def test_another_version_is_refused(kcheck, first_line, message):
    changed = (HERE / "recording-2.bin").read_bytes().replace(b"2\n", first_line, 1)
    outcome = kcheck("debug", "--batch", kcheck.write(changed, "r.bin"))
    assert outcome.status == 2 and f"cannot open the recording 'r.bin': {message}" in outcome.stderr
