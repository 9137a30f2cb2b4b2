"""Recordings that users keep must open whole, with no device. The samples never change."""

from pathlib import Path

HERE = Path(__file__).parent


def test_format_1(kcheck):
    kcheck.environment["OCL_ICD_VENDORS"] = "/no/drivers"
    commands = [
        "bt",
        "up",
        "info locals",
        "p in[AT(1, 1)]",
        "who tile[0]",
        "c",
        "p *out@3",
        "l 1,2",
    ]
    script = [f"--ex={command}" for command in commands]
    outcome = kcheck("debug", *script, HERE / "recording-1.bin")
    assert (outcome.status, outcome.stderr) == (0, "")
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
        assert line in outcome.stdout
