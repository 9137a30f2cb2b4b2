"""Commits in a real repository, through the pre-commit framework and through the plain hook."""

import shutil

import pytest
from conftest import ROOT

REVERSE = """
    #include "sync.h"
    // kcheck-launch: reverse global=8 local=8 values=[8]:iota
    kernel void reverse(global int *values) {
        local int tile[8];
        size_t i = get_local_id(0);
        tile[i] = values[i];
        SYNC;
        values[i] = tile[7 - i];
    }
"""
RACY = "#define SYNC\n"
MENDED = "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\n"


@pytest.fixture
def shell(kcheck, prefix):
    """Runs a command in a new repository that holds a racy kernel."""
    kcheck.environment |= {
        "PATH": f"{prefix}/bin:{kcheck.environment['PATH']}",
        "PRE_COMMIT_HOME": str(kcheck.folder / "pre-commit"),
        "KCHECK_CACHE_DIR": str(kcheck.folder / "cache"),
        "GIT_CONFIG_GLOBAL": str(kcheck.folder / "config"),
    }
    kcheck.write("[user]\nname = Test\nemail = test@example.org\n", "config")
    kcheck.folder /= "project"
    kcheck.write(REVERSE, "re verse.cl")
    kcheck.write(RACY, "sync.h")
    kcheck.write("class Host { cl_kernel kernel; };", "host.h")
    assert kcheck.bare(["git", "init"]).status == 0
    return lambda command: kcheck.bare(["sh", "-c", command])


def use_framework(kcheck, shell, hook):
    """The hooks come from a repository of their own, since this tree need not be committed."""
    hooks = kcheck.folder.parent / "hooks"
    hooks.mkdir()
    shutil.copy(ROOT / ".pre-commit-hooks.yaml", hooks)
    shell(f"cd {hooks} && git init && git add . && git commit -m Hooks && git tag v1")
    repos = f"repos: [{{repo: 'file://{hooks}', rev: v1, hooks: [{{id: {hook}}}]}}]"
    kcheck.write(repos, ".pre-commit-config.yaml")
    assert shell("pre-commit install").status == 0


COMMIT = "git add . && git commit -m Change"


@pytest.mark.parametrize("framework", [True, False])
def test_a_race_cannot_be_committed(kcheck, shell, prefix, framework):
    if framework:
        use_framework(kcheck, shell, "kcheck")
    else:
        shutil.copy(prefix / "share/kcheck/pre-commit", kcheck.folder / ".git/hooks")
    refused = shell(COMMIT)
    assert refused.status == 1 and "[data-race]" in refused.stderr
    kcheck.write(MENDED, "sync.h")
    assert shell("git commit -m Unstaged").status == 1
    assert shell(COMMIT).status == 0
    kcheck.write(RACY, "sync.h")
    assert "[data-race]" in shell(COMMIT).stderr


def test_instrumented_copies_follow_their_sources(kcheck, shell):
    use_framework(kcheck, shell, "kcheck-instrument")
    copy = kcheck.folder / "re verse.checked.cl"
    for header in RACY, MENDED:
        kcheck.write(header, "sync.h")
        assert f"wrote '{copy.name}'" in shell(COMMIT).stderr
        assert shell(COMMIT).status == 0
        assert ("barrier(" in copy.read_text().partition("kc_body_reverse")[2]) == (
            header == MENDED
        )
    assert shell("kcheck instrument . --output-dir out").status == 0
    assert [path.read_text() for path in (kcheck.folder / "out").iterdir()] == [copy.read_text()]


def test_without_a_device_a_hook_does_the_static_part(kcheck, shell):
    kcheck.environment["OCL_ICD_VENDORS"] = str(kcheck.folder)
    outcome = shell("kcheck --hook *")
    assert outcome.status == 0 and "there is no OpenCL device" in outcome.stderr
    kcheck.write("kernel void k(global int *p) { int a[2] = {0}; *p = a[2]; }", "stray.cl")
    outcome = shell("kcheck --hook *")
    assert outcome.status == 1 and "[out-of-bounds]" in outcome.stderr
    kcheck.write("kernel void k(void) { broken }", "stray.cl")
    assert shell("kcheck --hook *").status == 2
