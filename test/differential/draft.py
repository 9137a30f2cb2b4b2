"""A kernel while it is being generated, and a place within it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Reach(IntEnum):
    """Which work-items come to a place together."""

    ITEM = 0
    GROUP = 1
    LAUNCH = 2


@dataclass(frozen=True)
class Step:
    """Writes a few statements that fold something into `acc`: correctly, or with one fault."""

    write: Callable[["Scope"], str]
    kind: str | None  # Of the fault that it can plant.
    needs: Reach


@dataclass
class Resource:
    """Something that only a kernel can make, and that it passes on to its helpers."""

    name: str
    parameter: str
    launch_value: str | None = None  # Of an argument.
    declaration: str | None = None  # Of a variable in local memory.


@dataclass
class Draft:
    name: str
    group_size: int
    groups: int
    witness: int  # The work-item that is sure to reach the planted fault.
    is_flat: bool  # Whether `gid` is get_global_id(0).
    resources: list[Resource] = field(default_factory=list)
    declarations: list[str] = field(default_factory=list)
    names_taken: int = 0

    @property
    def items(self) -> int:
        return self.group_size * self.groups

    @property
    def ids(self) -> str:
        """Declares `lid` and `gid`. Groups lie side by side in `gid`, whatever their shape."""
        if self.is_flat:
            return "uint lid = get_local_id(0), gid = get_global_id(0);"
        return f"""uint lid = get_local_id(1) * get_local_size(0) + get_local_id(0);
            uint gid = get_group_id(0) * {self.group_size} + lid;"""


@dataclass(frozen=True)
class Scope:
    """Code here can use `acc`, `gid`, `lid`, `out` and `in`, where `in[i]` is `i`."""

    draft: Draft
    random: Random
    planted: Step | None  # The fault that must be executed within.
    depth: int  # How much further statements may nest.
    reach: Reach = Reach.LAUNCH
    is_repeated: bool = False
    in_helper: bool = False

    @property
    def bad(self) -> bool:
        return self.planted is not None

    @property
    def mark(self) -> str:
        """Ends each line at which the fault may be reported."""
        return f"// expect: {self.planted.kind}" if self.planted else ""

    @property
    def leave(self) -> str:
        return "return acc;" if self.in_helper else "{ out[gid] = acc; return; }"

    @property
    def clean(self) -> "Scope":
        return replace(self, planted=None)

    def either(self, good: T, bad: T) -> T:
        return bad if self.bad else good

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def one_of(self, *writers: Callable[[], str]) -> str:
        """For choices that add arguments or declarations, which only the chosen one should."""
        return self.random.choice(writers)()

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, stem: str) -> str:
        self.draft.names_taken += 1
        return f"{stem}{self.draft.names_taken}"

    def declare(self, stem: str, text: str) -> str:
        """Adds `text` at file scope, with a new name for each `$`, and returns that name."""
        name = f"{self.draft.name}_{self.name(stem)}"
        self.draft.declarations.append(text.replace("$", name))
        return name

    def argument(self, stem: str, type_name: str, value: str) -> str:
        name = self.name(stem)
        self.draft.resources.append(Resource(name, f"{type_name}{name}", launch_value=value))
        return name

    def buffer(self, count: int, contents: str = ":iota(3)", element: str = "uint") -> str:
        stem = "fresh" if contents == ":uninit" else "data"
        return self.argument(stem, f"global {element} *", f"[{count}]{contents}")

    def local(self, count: int, element: str = "uint", aligned: bool = False) -> str:
        if element in ("uint", "uchar", "uint2") and not aligned and self.chance(0.3):
            return self.argument("room", f"local {element} *", f"[{count}]")
        name = self.name("tile")
        attribute = " __attribute__((aligned(16)))" if aligned else ""
        declaration = f"local {element} {name}[{count}]{attribute};"
        self.draft.resources.append(Resource(name, f"local {element} *{name}", None, declaration))
        return name

    def local_word(self) -> str:
        if self.in_helper:
            return f"{self.local(1)}[0]"
        name = self.name("word")
        self.draft.resources.append(Resource(name, "", None, f"local uint {name};"))
        return name


STEPS: list[Step] = []
Writer = Callable[[Scope], str]


def step(kind: str | None = None, needs: Reach = Reach.ITEM) -> Callable[[Writer], Writer]:
    def register(write: Writer) -> Writer:
        STEPS.append(Step(write, kind, needs))
        return write

    return register
