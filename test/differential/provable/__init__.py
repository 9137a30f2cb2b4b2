"""Kernels that the proofs can settle wholly when they are correct, with faults aimed at the proofs.

Where it can, a fault lies in the launch's arguments alone, and in a single work-item.
"""

from collections.abc import Sequence
from random import Random

from generate import CORRECT, Case, indented

from . import buffers, tiles  # noqa: F401  (Importing them registers them.)
from .outline import SHAPES, Outline

FAULTS = [(shape, fault, kind) for shape in SHAPES for fault, kind in shape.faults.items()]
PROVABLE_KINDS = {CORRECT, *(kind for _, _, kind in FAULTS)}


def generate_provable(seed: int, index: int, kinds: Sequence[str]) -> Case:
    """Where `kinds` has both, two in five are correct. Shapes and faults take turns."""
    name, random = f"p{seed}_{index}", Random(f"provable {seed}/{index}")
    faults = [each for each in FAULTS if each[2] in kinds]
    Random(seed).shuffle(faults)
    if not faults or (CORRECT in kinds and index % 5 in (0, 2)):
        turn = index * 2 // 5 + (index % 5 == 2) if faults else index
        shape, fault, kind = SHAPES[turn % len(SHAPES)], "", CORRECT
    else:
        turn = index * 3 // 5 if CORRECT in kinds else index
        shape, fault, kind = faults[turn % len(faults)]
    outline = Outline.drawn(name, random, fault, kind)
    return Case(name, kind, indented(outline.source(shape.write(outline))))
