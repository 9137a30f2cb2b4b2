"""Instrumented sources that users keep. The samples lack the readable part, and never change."""

import re
import zlib
from pathlib import Path

import pytest
from conftest import HOST

HERE = Path(__file__).parent
STORED = (HERE / "instrumented-1-8127f14.cl").read_text()


def run(kcheck, installation, source, items=65):
    kcheck.environment["OPENCL_LAYERS"] = str(installation / "lib/libkcheck.so.0")
    launch = f"tally global={items} local={16 if items == 64 else 13} in=[64]:iota sums=[8] n=5"
    return kcheck.bare([HOST, kcheck.write(f"// kcheck-launch: {launch}\n{source}".encode())])


def kinds_in(outcome):
    return set(re.findall(r"\[([a-z-]+)\]$", outcome.stderr, re.M))


@pytest.mark.parametrize(("items", "found"), [(64, set()), (65, {"out-of-bounds", "data-race"})])
@pytest.mark.parametrize(("name", "at"), [("checked", "4:17"), ("8127f14", "5:12")])
def test_its_checked_code_runs_without_the_rewriter(kcheck, runtime_only, name, at, items, found):
    outcome = run(kcheck, runtime_only, (HERE / f"instrumented-1-{name}.cl").read_text(), items)
    assert kinds_in(outcome) == found, outcome.stderr
    assert "in 1 launch; checked bounds, loops, races" in outcome.stderr
    assert (f"tally.cl:{at}: error: read of `in[64]`" in outcome.stderr) == bool(found)


def test_checked_code_for_a_later_runtime_is_not_run(kcheck, runtime_only, prefix):
    data = re.search(r"(^// [0-9a-f]+\n)+", STORED, re.M)[0]
    fields = zlib.decompress(bytes.fromhex("".join(data.replace("/", "").split()[1:])))
    fields = fields.replace(b"rewrite-2 ", b"rewrite-999 ")
    later = STORED.replace(data, f"// {len(fields)}\n// {zlib.compress(fields).hex()}\n")
    outcome = run(kcheck, runtime_only, later)
    assert "another version of kcheck instrumented the source" in outcome.stderr
    assert kinds_in(outcome) == {"unchecked"}
    assert kinds_in(run(kcheck, prefix, later)) == {"out-of-bounds", "data-race"}


def test_a_later_format_is_refused(kcheck, runtime_only):
    later = STORED.replace("in format 1.", "in format 2.")
    for outcome in run(kcheck, runtime_only, later), kcheck(kcheck.write(later.encode())):
        assert outcome.status != 0
        assert "a later version of kcheck instrumented the source" in outcome.stderr
