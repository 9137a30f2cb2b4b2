"""Debian's piglit, a conformance suite whose tests know their expected results."""

import re
import shlex
import sysconfig
from pathlib import Path

ROOT = Path("/usr/lib") / str(sysconfig.get_config_var("MULTIARCH")) / "piglit"
EXECUTE = ROOT / "tests/cl/program/execute"
TESTER = ROOT / "bin/cl-program-tester"
BUILT_KCHECK = Path(__file__).resolve().parents[2] / "build/bin/kcheck"


def programs(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".cl", ".program_test"))


def commands() -> dict[str, list[str]]:
    """Every OpenCL test, by its path within piglit."""
    files = programs(EXECUTE) + programs(ROOT / "generated_tests/cl")
    tests = {path: [str(TESTER), str(path)] for path in files}
    tests |= {path: [str(path)] for path in sorted(ROOT.glob("bin/cl-api-*"))}
    return {str(path.relative_to(ROOT)): command for path, command in tests.items()}


def setting(test: Path, key: str) -> str:
    found = re.search(rf"^\s*{key}\s*:([^#\n]*)", test.read_text(errors="replace"), re.MULTILINE)
    return found[1].strip() if found else ""


def source_and_options(test: Path) -> tuple[Path, list[str]]:
    options = shlex.split(setting(test, "build_options"))
    if setting(test, "clc_version_min") == "20":
        options.append("-cl-std=CL2.0")
    return test.with_name(setting(test, "program_source_file") or test.name), options
