"""What an application does through a driver's extensions reaches the checked kernel too."""

import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("extensions") / "application"
    source = Path(__file__).with_name("extensions.c")
    subprocess.run(["cc", "-Werror", source, "-o", path, "-lOpenCL"], check=True)
    return path


@pytest.mark.parametrize(
    ("driver", "way", "printed", "kinds", "unchecked"),
    [
        ("intel", "unified_memory", "7", ["out-of-bounds"], 0),
        ("pocl7", "device_address", "0 7", ["out-of-bounds"], 0),
        ("pocl7", "recorded_variables", "61", [], 1),
        ("intel", "variables_from_host", "510", [], 1),
        ("intel", "updated_launch", "1", [], 1),
        ("intel", "copy_after_cut", "-5", ["loop-cap"], 0),
    ],
)
def test_result_and_findings(kcheck, program, driver, way, printed, kinds, unchecked):
    outcome = kcheck.on(driver).run([program, way])
    assert (outcome.stdout, outcome.kinds) == (printed + "\n", kinds), outcome.stderr
    assert outcome.summary["unchecked_launches"] == unchecked, outcome.stderr
