"""Values that are written before each read in ways that are hard to see, or are not."""

from draft import Reach, Scope, step
from expressions import barrier, condition, fold, mixed, number, own_id

from steps.pointers import carry

BLIND_SPOT = "// Oclgrind misjudges what is initialised here."


def always(s: Scope) -> str:
    """Holds everywhere or, as the fault, fails at least for the witness."""
    return condition(s, s.pick(*Reach), holds=False) if s.bad else condition(s, Reach.LAUNCH)


@step("uninitialized-read")
def scalar(s: Scope) -> str:
    x, k, value = s.name("x"), s.name("k"), mixed(s)
    witness = s.either(s.draft.witness, s.draft.items)

    def by_helper() -> str:
        text = "void $(uint *to, bool wanted) { if (wanted) *to = 11; }"
        return f"{s.declare('set', text)}(&{x}, {always(s)});"

    assignment = s.one_of(
        lambda: f"if ({always(s)}) {x} = {value};",
        lambda: f"if (gid != {s.draft.witness}) {x} = 1;\nif ({own_id(s)} == {witness}) {x} = 2;",
        lambda: f"for (uint {k} = 0; {k} < ({always(s)} ? 2 : 0); {k}++) {x} = {k} + {value};",
        lambda: (
            f"""switch ({always(s)} ? lid % 2 : 2) {{
            case 0: {x} = 5; break;
            case 1: {x} = {value};
            }}"""
        ),
        lambda: f"if (!{always(s)}) goto {x}_set;\n{x} = {value};\n{x}_set:;",
        lambda: f"(void)({always(s)} && ({x} = {value}));",
        by_helper,
    )
    return f"uint {x};\n{assignment}\n{fold(s, x)} {s.mark}"


@step()
def read_only_where_written(s: Scope) -> str:
    x, has = s.name("x"), s.name("has")
    return f"""uint {x};
        bool {has} = {condition(s, Reach.ITEM)};
        if ({has}) {x} = {mixed(s)};
        {fold(s, f"({has} ? {x} : (uint)sizeof({x}))")}"""


@step("uninitialized-read")
def array(s: Scope) -> str:
    table, k, length = s.name("table"), s.name("k"), s.pick(3, 5, 40)
    element = s.pick("uint", "uchar", "ulong")
    store = s.pick(f"{table}[{k}]", f"*({table} + {k})")
    return f"""{element} {table}[{length + 1}];
        for (uint {k} = 0; {k} < {number(s, length - s.bad)}; {k}++) {store} = acc + {k};
        {fold(s, f"(uint){table}[{number(s, length - 1)}]")} {s.mark}"""


@step("uninitialized-read")
def member(s: Scope) -> str:
    record = s.declare("record", "typedef struct { uchar tag; uint used, spare; } $;")
    first, second = s.name("record"), s.name("record")
    read = s.pick(f"{first}.used", f"(&{first})->used", s.either(f"{second}.used", f"{first}.used"))
    return f"""{record} {first}, {second};
        {first}.tag = 1;
        if ({always(s)}) {first}.used = {mixed(s)};
        {second} = {first};
        {fold(s, f"{second}.tag")}
        {fold(s, read)} {s.mark}"""


@step("uninitialized-read")
def lanes(s: Scope) -> str:
    vector = s.name("vector")
    return f"""uint4 {vector};
        {vector}.lo = (uint2)(acc, gid);
        if ({always(s)}) {vector}.z = lid;
        {fold(s, f"{vector}.y + {vector}.z")} {s.mark}"""


@step("uninitialized-read")
def own_element(s: Scope) -> str:
    if s.chance(0.5):
        element = f"{s.local(s.draft.group_size)}[lid]"
    else:
        element = f"{s.buffer(s.draft.items, ':uninit')}[gid]"
    use = s.pick(fold(s, element), fold(s, f"({element} += 2)"), fold(s, f"atomic_inc(&{element})"))
    return f"if ({always(s)}) {element} = {mixed(s)};\n{use} {s.mark}"


@step("uninitialized-read", Reach.GROUP)
def filled_by_the_group(s: Scope) -> str:
    size, k, space = s.draft.group_size, s.name("k"), s.pick("local", "global")
    if space == "local":
        data = s.local(2 * size)
    else:
        data = f"({s.buffer(2 * s.draft.items, ':uninit')} + get_group_id(0) * {2 * size})"
    end = number(s, 2 * size - s.bad)
    return f"""for (uint {k} = lid; {k} < {end}; {k} += {size}) {data}[{k}] = acc + {k};
        {barrier(s, space)}
        {fold(s, f"{data}[{2 * size - 1} - lid]")} {s.mark}
        {barrier(s, space) if s.is_repeated else ""}"""


@step("uninitialized-read")
def written_through_pointer(s: Scope) -> str:
    space, name = s.pick("private", "local", "global"), s.name("words")
    start = name
    if space == "local":
        start = f"({s.local(4 * s.draft.group_size)} + 4 * lid)"
    elif space == "global":
        start = f"({s.buffer(4 * s.draft.items, ':uninit')} + 4 * gid)"
    route, p = carry(s, space, start)
    write = s.pick(
        f"{p}[2] = acc;",
        f"vstore2((uint2)(acc), 1, {p});",
        f"vstore4((uchar4)(7), 2, ({space} uchar *){p});",
    )
    read = s.pick(f"{p}[2]", f"{start}[2]", f"vload2(0, {p} + 1).y")
    return f"""{f"uint {name}[4];" if space == "private" else ""}
        {route}
        {p}[1] = gid;
        if ({always(s)}) {write}
        {fold(s, read)} {s.mark}"""


@step("uninitialized-read")
def declared_anew_each_round(s: Scope) -> str:
    x, k = s.name("x"), s.name("k")
    declarator, use = s.pick((x, x), (f"{x}[2]", f"{x}[1]"), (f"{x}[2]", f"{x}[lid & 1]"))
    return f"""for (uint {k} = 0; {k} < {number(s, 2)}; {k}++) {{
        {BLIND_SPOT if s.bad else ""}
        uint {declarator};
        if ({k} < {number(s, s.either(2, 1))}) {use} = acc;
        {fold(s, use)} {s.mark}
        }}"""


@step()
def partly_written_struct_passed_about(s: Scope) -> str:
    record = s.declare("record", "typedef struct { uchar tag; uint used, spare[2]; } $;")
    make = s.declare("make", f"{record} $(uint x) {{ {record} made; made.used = x; return made; }}")
    take = s.declare("take", f"uint $({record} given) {{ return given.used; }}")
    slot = f"{s.local(s.draft.group_size, record)}[lid]"
    return f"{BLIND_SPOT}\n{slot} = {make}(acc);\n{fold(s, f'{take}({slot})')}"
