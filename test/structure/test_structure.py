"""The structure check fails on each kind of breach, and passes what only looks like one."""

import subprocess
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / ".ci/structure.py"
SOUND = {
    "runtime/common/os/file.cpp": "#include <unistd.h>",
    "runtime/common/words.h": '#include <fmt/core.h>\n// cl_mem\nauto a = "CL_MEM_READ_ONLY";',
    "runtime/core/launch.h": '#include "runtime/common/words.h"\nint CURRENT = 1\'000, clamp;',
    "runtime/core/launch.cpp": '#include "runtime/core/launch.h"',
    "runtime/observers/profile.h": '#include "runtime/core/launch.h"',
    "runtime/opencl/driver.h": '#include <CL/cl.h>\n#include "runtime/observers/profile.h"',
    "runtime/opencl/quirks/quirks.cpp": 'bool cuts = name.starts_with("llvmpipe");',
    "passes/parse.h": "#include <clang/AST/AST.h>",
    "passes/opencl/checks/checks.h": "",
    "tool/main.h": 'auto a = "install the driver of your GPU, "\n"or PoCL", b = "POCL_CACHE_DIR";',
}


def check(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return subprocess.run([CHECK, root], capture_output=True, text=True)


def test_a_sound_tree_passes_and_an_empty_one_does_not(tmp_path):
    assert check(tmp_path, {}).returncode == 1
    done = check(tmp_path, SOUND)
    assert (done.returncode, done.stdout) == (0, "structure: 0 breaches in 10 sources\n")


@pytest.mark.parametrize(
    "rule, name, text",
    [
        ("layer", "runtime/common/a.h", '#include "runtime/core/launch.h"'),
        ("layer", "runtime/core/a.h", '#include "../observers/profile.h"'),
        ("layer", "runtime/observers/a.h", "#include <runtime/opencl/driver.h>"),
        ("layer", "runtime/opencl/a.h", '#include "tool/main.h"'),
        ("layer", "runtime/decode/a.h", '#include "passes/parse.h"'),
        ("layer", "tool/a.h", '#include "passes/parse.h"'),
        ("layer", "passes/opencl/analysis/a.h", '#include "passes/opencl/checks/checks.h"'),
        ("layer", "runtime/unlisted/a.h", ""),
        ("clang", "tool/a.cpp", '#include "llvm/ADT/StringRef.h"'),
        ("api", "runtime/observers/a.cpp", "#include <CL/cl_half.h>"),
        ("api", "runtime/plan/a.cpp", "#include <cuda.h>"),
        ("api", "runtime/core/a.h", "char c = '\"'; cl_mem m; char d = '\"';"),
        ("api", "runtime/proof/a.h", "int a = CL_SUCCESS;"),
        ("api", "runtime/decode/a.h", "CUdeviceptr a;"),
        ("os", "passes/a.cpp", "#include <unistd.h>"),
        ("os", "runtime/common/a.cpp", "#  include <sys/mman.h>"),
        ("vendor", "runtime/opencl/a.cpp", 'bool a = name.starts_with("Intel(R)");'),
        ("vendor", "tool/a.cpp", 'constexpr auto a = "Portable Computing Language";'),
        ("vendor", "tool/a.cpp", "bool a = ask(CL_DEVICE_VENDOR_ID) == 0x10de;"),
    ],
)
def test_a_breach_is_named_with_its_place(tmp_path, rule, name, text):
    done = check(tmp_path, SOUND | {name: text})
    breach, _ = done.stdout.splitlines()
    assert done.returncode == 1
    assert breach.startswith(f"{name}:1: ") and breach.endswith(f"[{rule}]")


def test_a_cycle_through_a_modules_source_file_is_shown_once(tmp_path):
    files = {"tool/a.cpp": '\n#include "tool/b.h"', "tool/b.h": '#include "c.h"', "tool/a.h": ""}
    done = check(tmp_path, files | {"tool/c.h": "", "tool/c.cpp": '#include "tool/a.h"'})
    assert done.returncode == 1
    assert done.stdout.splitlines()[:-1] == [
        "tool/a.cpp:2: tool/a -> tool/b -> tool/c -> tool/a [cycle]"
    ]
