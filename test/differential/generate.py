"""Makes one kernel from a seed: correct by construction, or with one fault that must execute."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import steps  # noqa: F401  (Importing them registers them.)
from draft import STEPS, Draft, Scope, Step
from expressions import KNOWN_WORDS
from nesting import after_early_exit, statement

CORRECT = "correct"
KINDS = [CORRECT, *sorted({each.kind for each in STEPS if each.kind})]
LOOP_CAP = 1000  # Correct loops end sooner, or can be proven finite.


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    source: str  # With a launch line and marks, as in test/cases.

    @property
    def unmarked(self) -> str:
        return re.sub(r" *// expect:.*", "", self.source)

    @property
    def marked_lines(self) -> set[int]:
        lines = enumerate(self.source.splitlines(), 1)
        return {number for number, line in lines if "// expect:" in line}


def indented(text: str) -> str:
    lines, depth = [], 0
    for line in filter(None, map(str.strip, text.splitlines())):
        lines.append("    " * (depth - line.startswith("}")) + line)
        depth += line.count("{") - line.count("}")
    return re.sub(r"^}$", "}\n", "\n".join(lines), flags=re.MULTILINE)


def body(s: Scope) -> str:
    guard = ""
    if s.chance(0.2):
        guard, s = after_early_exit(s)
    parts = [statement(s)]
    if s.chance(0.5):
        parts.insert(s.pick(0, 1), statement(s.clean))
    return "\n".join([guard, *parts])


def launch_line(draft: Draft, random: Random) -> str:
    sizes = f"global={draft.items} local={draft.group_size}"
    if not draft.is_flat:
        width = draft.group_size // 2
        sizes = f"global={width * draft.groups},2 local={width},2"
        sizes += random.choice(["", " global-offset=5,3"])
    values = "".join(f" {r.name}={r.launch_value}" for r in draft.resources if r.launch_value)
    return f"{draft.name} {sizes} out=[{draft.items}] in=[{KNOWN_WORDS}]:iota{values}"


def write_kernel(name: str, random: Random, planted: Step | None) -> str:
    size, groups = random.choice([4, 8, 8, 16]), random.choice([2, 3])
    witness = random.choice([0, size * groups - 1, random.randrange(size * groups)])
    draft = Draft(name, size, groups, witness, is_flat=random.random() < 0.8)
    statements = body(Scope(draft, random, planted, depth=2))
    parameters = "".join(f", {r.parameter}" for r in draft.resources if r.launch_value)
    return indented(
        "\n".join(
            [
                f"// kcheck-launch: {launch_line(draft, random)}",
                *draft.declarations,
                f"kernel void {name}(global uint *out, global const uint *in{parameters}) {{",
                *(r.declaration for r in draft.resources if r.declaration),
                draft.ids,
                f"uint acc = gid * 2654435761u + {random.randrange(1000)};",
                statements,
                "out[gid] = acc;",
                "}",
            ]
        )
    )


def generate(seed: int, index: int, kinds: Sequence[str]) -> Case:
    """Where `kinds` has both, two in five kernels are correct."""
    name, random = f"k{seed}_{index}", Random(f"{seed}/{index}")
    faults = [kind for kind in kinds if kind != CORRECT]
    if not faults or (CORRECT in kinds and index % 5 in (0, 2)):
        return Case(name, CORRECT, write_kernel(name, random, None))
    kind = random.choice(faults)
    planted = random.choice([each for each in STEPS if each.kind == kind])
    return Case(name, kind, write_kernel(name, random, planted))
