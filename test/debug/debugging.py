"""Kernels for the debugger's tests, and a way to hold a conversation with it."""

import subprocess
from collections.abc import Sequence

from conftest import Kcheck

HELPERS = """
    // kcheck-launch: k global=4 local=4 in=[16]:iota(0.5) out=[4]
    #define WIDTH 4
    #define AT(row, column) ((row) * WIDTH + (column))
    #define ADD(total, term) do { total += term; } while (0)
    float square(float x) { return x * x; }
    float norm(global const float *row) {
      float sum = 0;
      for (int j = 0; j < WIDTH; j++)
        ADD(sum, square(row[j]));
      return sum;
    }
    kernel void k(global const float *in, global float *out) {
      int i = get_global_id(0);
      out[i] = norm(in + AT(i, 0));
    }
"""


def converse(kcheck: Kcheck, arguments: Sequence[str], commands: Sequence[str]) -> list[str]:
    """What `kcheck debug` says on opening, and then to each command, its errors included."""
    typed = "".join(f"echo #####\n{command}\n" for command in commands)
    said, _ = kcheck.start("debug", *arguments, stderr=subprocess.STDOUT).communicate(typed, 300)
    answers = [answer.rstrip("\n") for answer in said.split("#####\n")]
    assert len(answers) == len(commands) + 1, said
    return answers


def value_in(answer: str) -> str:
    """Of `$1 = 5`, without its notes. Any other answer stays whole."""
    return answer.splitlines()[0].split(" = ", 1)[1] if answer.startswith("$") else answer


def expect(
    kcheck: Kcheck, arguments: Sequence[str], script: Sequence[str | tuple[str, object]]
) -> str:
    """A printed value must be the one beside its command, and any other answer must hold the text.
    A command by itself must not fail. Gives the opening."""
    pairs = [(line, None) if isinstance(line, str) else line for line in script]
    opening, *answers = converse(kcheck, arguments, [command for command, _ in pairs])
    for (command, wanted), answer in zip(pairs, answers, strict=True):
        if wanted is None:
            assert not answer.startswith("error:"), (command, answer)
        elif answer.startswith("$"):
            assert value_in(answer) == str(wanted), command
        else:
            assert isinstance(wanted, str) and wanted in answer, (command, answer)
    return opening
