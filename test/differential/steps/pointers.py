"""Memory that one work-item has to itself, and roundabout ways for a pointer to reach its use."""

from dataclasses import dataclass

from draft import Scope
from expressions import number, own_id

WORDS = 4
SPACES = ("global", "local", "private", "constant")


@dataclass
class Region:
    """WORDS written words, within an object that has others before and after the witness's."""

    space: str
    setup: str
    start: str
    before: int = 0
    after: int = 0


def region(s: Scope, space: str, aligned: bool = False) -> Region:
    draft = s.draft
    attribute = " __attribute__((aligned(16)))" if aligned else ""
    if space == "private":
        name = s.name("own")
        return Region(space, f"uint {name}[{WORDS}]{attribute} = {{acc, gid, 7}};", name)
    if space == "constant":
        if s.chance(0.5):
            return Region(space, "", s.argument("table", "constant uint *", f"[{WORDS}]:iota(5)"))
        table = f"constant uint $[{WORDS}]{attribute} = {{2, 3, 5, 7}};"
        return Region(space, "", s.declare("table", table))
    if space == "global":
        owners, setup = draft.items, ""
        start = f"({s.buffer(WORDS * owners)} + {WORDS} * {own_id(s)})"
    else:
        owners = draft.group_size
        start = f"(&{s.local(WORDS * owners, aligned=aligned)}[lid * {WORDS}])"
        setup = f"vstore4((uint4)(acc, lid, 3, 4), 0, {start});"
    place = draft.witness % owners
    return Region(space, setup, start, WORDS * place, WORDS * (owners - 1 - place))


def copied(s: Scope, pointer: str, source: str, result: str) -> str:
    return f"{pointer}{result};\n{result} = {source};"


def moved_out_and_back(s: Scope, pointer: str, source: str, result: str) -> str:
    far = s.pick(1, 40, 5000)
    return f"{pointer}{result} = {source} + {far};\n{result} -= {number(s, far)};"


def through_struct(s: Scope, pointer: str, source: str, result: str) -> str:
    view = s.declare("view", f"typedef struct {{ uint count; {pointer}at; }} $;")
    first, second = s.name("view"), s.name("view")
    return f"""{view} {first} = {{{WORDS}, {source}}}, {second} = {first};
        {pointer}{result} = {s.pick(f"{second}.at", f"(&{second})->at")};"""


def through_helper(s: Scope, pointer: str, source: str, result: str) -> str:
    if s.chance(0.5):
        advance = s.declare("advance", f"{pointer}$({pointer}p, uint by) {{ return p + by; }}")
        return f"{pointer}{result} = {advance}({source}, 1) - 1;"
    assign = s.declare("assign", f"void $({pointer}*to, {pointer}p) {{ *to = p; }}")
    return f"{pointer}{result};\n{assign}(&{result}, {source});"


def through_cast(s: Scope, pointer: str, source: str, result: str) -> str:
    between = s.pick("size_t", pointer.replace("uint", "void"), pointer.replace("uint", "uchar"))
    return f"{pointer}{result} = ({pointer})({between}){source};"


def beside_another(s: Scope, pointer: str, source: str, result: str) -> str:
    """Only the values show which of two objects the result points into."""
    decoy, other, k = region(s, pointer.split()[0]), s.name("p"), s.name("k")
    choice = s.one_of(
        lambda: f"{pointer}{result} = {number(s, 1)} ? {source} : {decoy.start};",
        lambda: (
            f"""{pointer}{other}[2] = {{{decoy.start}, {source}}};
            {pointer}{result} = {other}[{number(s, 1)}];"""
        ),
        lambda: (
            f"""{pointer}{result} = {decoy.start}, *{other} = {source};
            for (uint {k} = 0; {k} < {number(s, 3)}; {k}++) {{
            {pointer}held = {result}; {result} = {other}; {other} = held;
            }}"""
        ),
    )
    return f"{decoy.setup}\n{choice}"


def carry(s: Scope, space: str, source: str, may_move: bool = True) -> tuple[str, str]:
    """Statements, and a variable that they leave equal to `source`."""
    carriers = [copied, through_struct, through_cast, beside_another]
    carriers += [moved_out_and_back, through_helper] if may_move else []
    lines = []
    for _ in range(s.pick(1, 1, 2)):
        result = s.name("p")
        lines.append(s.pick(*carriers)(s, f"{space} uint *", source, result))
        source = result
    return "\n".join(lines), source
