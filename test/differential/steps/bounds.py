"""Accesses inside or outside their objects, through null, and at odd addresses."""

from collections.abc import Callable

from draft import Reach, Scope, step
from expressions import condition, fold, is_witness, mixed, number

from steps.pointers import SPACES, WORDS, carry, region


def access(s: Scope, space: str, p: str, index: str) -> str:
    """One line that reads or writes `p[index]`."""

    def in_helper() -> str:
        text = f"uint $({space} uint *p, int i) {{\nreturn p[i]; {s.mark}\n}}"
        return fold(s, f"{s.declare('get', text)}({p}, {index})")

    def as_struct() -> str:
        box = s.declare("box", "typedef struct { uint word; } $;")
        return fold(s, f"(({space} {box} *){p} + {index})->word")

    forms: list[Callable[[], str]] = [
        lambda: fold(s, s.pick(f"{p}[{index}]", f"*({p} + {index})", f"{index}[{p}]")),
        lambda: fold(s, f"{s.declare('AT', '#define $(p, i) (p)[i]')}({p}, {index})"),
        lambda: fold(s, f"(({space} uchar *){p})[{index} * 4 + 1]"),
        as_struct,
    ]
    if space != "constant":
        forms += [
            lambda: f"{p}[{index}] {s.pick('=', '+=', '^=')} {mixed(s)};",
            lambda: fold(s, s.pick(f"{p}[{index}]++", f"--{p}[{index}]")),
        ]
    if space in ("global", "local"):
        forms.append(lambda: fold(s, f"atomic_add({p} + {index}, 3u)"))
    return in_helper() if s.chance(0.15) else f"{s.one_of(*forms)} {s.mark}"


def through_pointer(s: Scope, space: str) -> str:
    memory = region(s, space)
    route, p = carry(s, space, memory.start)
    index = s.pick(f"(int)(acc % {WORDS})", f"(int){number(s, WORDS - 1)}", "0")
    if s.bad:
        beyond = s.pick(0, 0, 1, 100_000)
        stray = s.pick(WORDS + memory.after + beyond, -memory.before - 1 - beyond)
        index = f"{is_witness(s)} ? {stray} : {index}"
    return f"""{memory.setup}
        {route}
        {access(s, space, p, f"({index})")}
        {fold(s, f"{memory.start}[{WORDS - 1}]")}"""


@step("out-of-bounds")
def in_global_memory(s: Scope) -> str:
    return through_pointer(s, "global")


@step("out-of-bounds")
def in_local_memory(s: Scope) -> str:
    return through_pointer(s, "local")


@step("out-of-bounds")
def in_private_or_constant_memory(s: Scope) -> str:
    return through_pointer(s, s.pick("private", "constant"))


@step("out-of-bounds")
def walk(s: Scope) -> str:
    memory, p = region(s, s.pick("private", "constant")), s.name("p")
    start, below = memory.start, s.either("<", "<=")
    return f"""{memory.setup}
        for ({memory.space} uint *{p} = {start}; {p} {below} {start} + {number(s, WORDS)};) {{
        {fold(s, f"*{p}++")} {s.mark}
        }}"""


@step("out-of-bounds")
def vector_at_the_end(s: Scope) -> str:
    memory, lanes = region(s, s.pick(*SPACES)), s.pick(2, 3, 4)
    last = WORDS - lanes
    offset = s.either(number(s, last), f"({is_witness(s)} ? {last + memory.after + 1} : 0)")
    use = fold(s, f"vload{lanes}(0, {memory.start} + {offset}).y")
    if memory.space != "constant" and s.chance(0.5):
        use = f"vstore{lanes}((uint{lanes})(acc), 0, {memory.start} + {offset});"
    return f"{memory.setup}\n{use} {s.mark}\n{fold(s, f'{memory.start}[{WORDS - 1}]')}"


@step("out-of-bounds")
def inner_dimension(s: Scope) -> str:
    name, index = s.name("grid"), number(s, s.either(2, 3))
    if s.chance(0.5):
        return f"""uint {name}[2][3] = {{{{acc, 1, gid}}, {{lid}}}};
            {fold(s, f"{name}[0][{index}]")} {s.mark}"""
    record = s.declare("record", "typedef struct { uchar tag; uint near[3]; uint2 far; } $;")
    return f"""{record} {name} = {{1, {{acc, 2, gid}}, (uint2)(lid, 5)}};
        {name}.near[{index}] += {name}.far.x; {s.mark}
        {name}.far.yx = (uint2)({name}.near[2], {name}.tag);
        {fold(s, f"{name}.far.y")}"""


@step("null-pointer")
def optional_memory(s: Scope) -> str:
    space = s.pick("global", *SPACES)
    memory, maybe = region(s, space), s.name("maybe")
    null = s.argument("absent", "global uint *", "null") if space == "global" else "0"
    route, p = carry(s, space, maybe, may_move=False)
    return f"""{memory.setup}
        {space} uint *{maybe} = {condition(s, s.pick(*Reach))} ? {null} : {memory.start};
        {route}
        if ({s.either(s.pick(p, f"{p} != 0"), condition(s, Reach.LAUNCH))}) {{
        {access(s, space, p, f"({s.pick(0, 2)})")}
        }}"""


@step("misaligned")
def wider_than_aligned(s: Scope) -> str:
    # Only these types may alias a uint.
    wide, good, bad = s.pick(("uint", 4, 2), ("uint", 8, 7), ("uint2", 8, 4), ("uchar4", 12, 1))
    memory = region(s, s.pick(*SPACES), aligned=True)
    route, p = carry(s, memory.space, memory.start)
    cast, space = s.name("wide"), memory.space
    use = fold(s, f"*{cast}" if wide == "uint" else f"(*{cast}).y")
    if space != "constant" and s.chance(0.5):
        use = f"*{cast} = ({wide})(9);"
    offset = number(s, s.either(good, bad))
    return f"""{memory.setup}
        {route}
        {space} {wide} *{cast} = ({space} {wide} *)(({space} uchar *){p} + {offset});
        {use} {s.mark}
        {fold(s, f"{p}[2]")}"""


@step("out-of-bounds")
def in_odd_place(s: Scope) -> str:
    """An access whose index has a side effect, where no statement can be put before it."""
    memory, i, k = region(s, s.pick("private", "constant")), s.name("i"), s.name("k")
    at = f"{memory.start}[{i}++]"
    line = s.pick(
        f"for (uint {k} = {at} & 1; {k} < 2; {k}++) acc += {k};",
        f"for (uint {k} = 0; {k} < 1; {k}++, acc += {at});",
        f"do acc++; while ({at} * 0);",
        f"switch ({at} & 1) {{ case 0: acc += 3; }}",
        f"uint {k}[2] = {{1, {at}}}; acc += {k}[1];",
        f"acc += ((uint2)({at}, 1)).x + (uint)sizeof({at});",
        f"acc += {i} > 99 || {at} > 2;",
        f"acc += in[{at} % 8];",
    )
    return f"""{memory.setup}
        uint {i} = {number(s, WORDS - 1 + s.bad)};
        {line} {s.mark}
        {fold(s, f"({i} < {WORDS} ? {memory.start}[{i}] : {i})")}"""
