"""What all provable kernels share: a range, arguments, and many ways to write one index."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

T = TypeVar("T")
HEAVY_ITEMS = 1 << 16  # From here on, a launch that is proven in part gets a variant.


@dataclass
class Outline:
    name: str
    random: Random
    fault: str  # Empty for a correct kernel.
    kind: str
    size: int  # Of a work-group.
    groups: int
    sizes: str = ""
    helpers: list[str] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)
    values: dict[str, object] = field(default_factory=dict)
    later_launches: list[dict[str, object]] = field(default_factory=list)  # What each changes.

    @staticmethod
    def drawn(name: str, random: Random, fault: str, kind: str) -> "Outline":
        size = random.choice([4, 8, 16, 32])
        groups = HEAVY_ITEMS // size + 1 if random.random() < 0.1 else random.choice([3, 4, 9, 37])
        return Outline(name, random, fault, kind, size, groups)

    @property
    def items(self) -> int:
        return self.size * self.groups

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def unless(self, fault: str, right: T, wrong: T) -> T:
        return wrong if self.fault == fault else right

    def mark(self, *faults: str) -> str:
        return f" // expect: {self.kind}" if self.fault in faults else ""

    def someone(self, count: int) -> int:
        return self.pick(0, count - 1, count - 1, self.random.randrange(count))

    def take(self, parameter: str, value: object) -> None:
        self.parameters.append(parameter)
        self.values[parameter.split()[-1].lstrip("*")] = value

    def buffers(self, written: int, read: int) -> None:
        self.take("global uint *out", f"[{written}]")
        self.take("global const uint *in", f"[{read}]:iota")

    def helper(self, result: str, parameters: str, body: str) -> str:
        name = f"{self.name}_helper{len(self.helpers)}"
        self.helpers.append(f"{result} {name}({parameters}) {{\n{body}\n}}")
        return name

    def index(self, type_name: str = "") -> str:
        """Declares `i`, which counts the work-items of a flat range from 0."""
        offset = self.pick(0, 0, 5, 1000)
        self.sizes = f"global={self.items} local={self.size} global-offset={offset}"
        form = self.pick(
            "get_global_id(0) - get_global_offset(0)",
            f"get_global_id(0) - {offset}",
            "get_group_id(0) * get_local_size(0) + get_local_id(0)",
            f"mad24((int)get_group_id(0), {self.size}, (int)get_local_id(0))",
            f"(get_group_id(0) << {self.size.bit_length() - 1}) + get_local_id(0)",
            f"get_global_size(0) - 1 - (get_global_id(0) - {offset})",
        )
        if self.random.random() < 0.25:
            form = self.helper("size_t", "void", f"return {form};") + "()"
        return f"{type_name or self.pick('int', 'uint', 'long', 'size_t')} i = {form};"

    def disguised(self, name: str) -> str:
        """The value of a variable that is not negative."""
        if self.random.random() < 0.15:
            return self.helper("long", "long x", "if (x < 0)\nreturn 0;\nreturn x;") + f"({name})"
        return self.pick(
            "#",
            "#",
            "(# / 3 * 3 + # % 3)",
            "((# >> 2 << 2) + (# & 3))",
            "((# & ~7) + # % 8)",
            "(# ^ 1 ^ 1)",
            "(3 * # - (# << 1))",
            "clamp((int)#, 0, 1 << 30)",
        ).replace("#", name)

    def source(self, body: str) -> str:
        launches = (self.values | changes for changes in [{}, *self.later_launches])
        lines = [
            f"// kcheck-launch: {self.name} {self.sizes} "
            + " ".join(f"{name}={value}" for name, value in values.items())
            for values in launches
        ]
        note = [f"// Planted: {self.fault.replace('_', ' ')}."] if self.fault else []
        head = f"kernel void {self.name}({', '.join(self.parameters)}) {{"
        return "\n".join([*lines, *note, *self.helpers, head, body, "}"])


Writer = Callable[[Outline], str]


@dataclass(frozen=True)
class Shape:
    write: Writer  # Gives a kernel's body.
    faults: dict[str, str]  # The kind of each that it can plant.


SHAPES: list[Shape] = []


def shape(**faults: str) -> Callable[[Writer], Writer]:
    def register(write: Writer) -> Writer:
        SHAPES.append(Shape(write, faults))
        return write

    return register
