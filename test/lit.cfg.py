# ruff: noqa: F821
# lit supplies `config` and `lit_config`.
import os
from pathlib import Path

import lit.formats

build = Path(lit_config.params.get("build", "build")).resolve()
llvm = Path(lit_config.params.get("llvm", "/usr/lib/llvm-19"))

config.name = "kcheck"
config.test_format = lit.formats.ShTest()
config.suffixes = [".cl"]
config.excludes = ["Inputs"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(build / "test" / "lit")
config.environment["PATH"] = os.pathsep.join([str(llvm / "bin"), os.environ["PATH"]])
config.environment["XDG_CACHE_HOME"] = str(build / "test" / "cache")
config.substitutions += [
    ("%kcheck", f"'{build}/bin/kcheck'"),
    ("%clang", "clang -x cl -cl-std=CL1.2 -target spir64 -fsyntax-only"),
]
