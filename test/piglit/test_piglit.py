import sys
from pathlib import Path

from piglit_suite import EXECUTE, TESTER

HERE = Path(__file__).parent
SAMPLE = [
    "calls-struct.cl",
    "global-offset.cl",
    "image-read-2d.cl",
    "local-memory.cl",
    "program-scope-arrays.cl",
    "atomic_cmpxchg-local.cl",
    "store-float4-local.program_test",
    "cl-api-create-kernels-in-program",
    "cl-api-link-program",
    "cl-api-set-kernel-arg",
]


def test_every_kernel_file_is_rewritten_into_valid_source(kcheck):
    outcome = kcheck.bare([sys.executable, HERE / "instrument.py", "--kcheck", kcheck.path])
    assert outcome.status == 0, outcome.stdout + outcome.stderr


def test_a_sample_passes_as_it_does_bare(kcheck):
    options = ["--kcheck", kcheck.path, "--results", "results.jsonl"]
    patterns = [f"/{name}$" for name in SAMPLE]
    outcome = kcheck.bare([sys.executable, HERE / "sweep.py", *options, *patterns])
    assert outcome.status == 0, outcome.stdout + outcome.stderr
    assert outcome.stdout.count(": passes") == len(SAMPLE), outcome.stdout


def test_an_overflow_that_piglit_does_not_notice_is_found(kcheck):
    outcome = kcheck.run([TESTER, EXECUTE / "bswap.cl"])
    assert 'PIGLIT: {"result": "pass" }' in outcome.stdout
    assert outcome.status == 1
    found = {(finding["kind"], finding["kernel"]) for finding in outcome.findings}
    assert ("out-of-bounds", "v_bswap_v2u16") in found
