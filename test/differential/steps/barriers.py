"""Barriers under conditions on which a group agrees, however little that shows, or does not."""

from draft import Reach, Scope, step
from expressions import condition, fold, mixed, number

FENCE = "CLK_LOCAL_MEM_FENCE"


def parting(s: Scope) -> str:
    reach = s.either(s.pick(Reach.GROUP, Reach.LAUNCH), Reach.ITEM)
    return condition(s, reach, holds=s.chance(0.5))


def converge(s: Scope) -> str:
    if s.chance(0.25):
        return s.declare("meet", f"void $(void) {{\nbarrier({FENCE}); {s.mark}\n}}") + "();"
    return f"barrier({FENCE}); {s.mark}"


@step("barrier-divergence", Reach.GROUP)
def in_branch(s: Scope) -> str:
    test, work, label = parting(s), fold(s, mixed(s)), s.name("past")
    return s.one_of(
        lambda: f"if ({test}) {{\n{work}\n{converge(s)}\n}}",
        lambda: f"if ({test}) {{\n{converge(s)}\n}} else {{\n{work}\n{converge(s)}\n}}",
        lambda: f"switch ({test} ? 4 : 2) {{\ncase 2:\n{converge(s)}\ndefault:\n{work}\n}}",
        lambda: f"if ({test}) goto {label};\n{work}\n{converge(s)}\n{label}:;",
    )


@step("barrier-divergence", Reach.GROUP)
def in_expression(s: Scope) -> str:
    text = f"uint $(uint x) {{\nbarrier({FENCE}); {s.mark}\nreturn x + 1;\n}}"
    test, call = parting(s), f"{s.declare('after', text)}(acc)"
    return fold(s, s.pick(f"({test} ? {call} : 3)", f"({test} && {call})", f"({test} || {call})"))


@step("barrier-divergence", Reach.GROUP)
def after_return(s: Scope) -> str:
    if s.chance(0.5):
        # Where it is correct, nobody leaves: the steps that follow count on that.
        test = s.either(condition(s, Reach.LAUNCH, holds=False), condition(s, Reach.ITEM))
        return f"if ({test}) {s.leave}\n{converge(s)}"
    text = f"uint $(uint x, bool done) {{\nif (done) return x;\n{converge(s)}\nreturn x * 3;\n}}"
    return fold(s, f"{s.declare('unless', text)}(acc, {parting(s)})")


@step("barrier-divergence", Reach.GROUP)
def after_jump_in_loop(s: Scope) -> str:
    k = s.name("k")
    return f"""for (uint {k} = 0; {k} < {number(s, 3)}; {k}++) {{
        {fold(s, k)}
        if ({k} == {s.pick(0, 1, 2)} && {parting(s)}) {s.pick("break", "continue")};
        {converge(s)}
        }}"""


@step("barrier-divergence", Reach.GROUP)
def trip_count(s: Scope) -> str:
    k, size = s.name("k"), s.draft.group_size
    rounds, body = f"({parting(s)} ? 2 : 1)", f"{fold(s, k)}\n{converge(s)}"
    end = number(s, 2 * size - s.bad)
    return s.pick(
        f"for (uint {k} = 0; {k} < {rounds}; {k}++) {{\n{body}\n}}",
        f"for (uint {k} = lid; {k} < {end}; {k} += {size}) {{\n{body}\n}}",
        f"uint {k} = {rounds};\ndo {{\n{body}\n}} while (--{k});",
    )


@step("barrier-divergence", Reach.GROUP)
def by_assigned_flag(s: Scope) -> str:
    """The flag only ever gets constants; what varies is whether it gets them."""
    flag = s.name("flag")
    assign = s.pick(f"{flag} = 1;", f"*&{flag} = 1;")
    return f"uint {flag} = 0;\nif ({parting(s)}) {assign}\nif ({flag}) {{\n{converge(s)}\n}}"


@step()
def never_reached(s: Scope) -> str:
    return f"""if ({condition(s, Reach.ITEM)}) {{
        {fold(s, mixed(s))}
        if ({condition(s, Reach.LAUNCH, holds=False)}) {{
        {converge(s)}
        }}
        }}"""


@step("barrier-divergence", Reach.GROUP)
def by_roundabout_value(s: Scope) -> str:
    test, x, k = f"(uint)!!{parting(s)}", s.name("x"), s.name("k")

    def stored(memory: str) -> str:
        return f"{memory} = {test};\nuint {x} = {memory};"

    route = s.one_of(
        lambda: f"uint {x}_of[2] = {{0, 0}};\n{x}_of[{test}] = 1;\nuint {x} = {x}_of[1];",
        lambda: f"uint2 {x}_of = 0;\n{stored(f'{x}_of.y')}",
        lambda: (
            f"struct {{ uint a, b; }} {x}_of = {{0, {test}}}, {x}_to = {x}_of;\n"
            f"uint {x} = {x}_to.b;"
        ),
        lambda: stored(f"{s.local(s.draft.group_size)}[lid]"),
        lambda: stored(f"{s.buffer(s.draft.items)}[gid]"),
        lambda: (
            f"uint {x};\n"
            + s.declare("give", "void $(uint *to, uint value) { *to = value; }")
            + f"(&{x}, {test});"
        ),
        lambda: (
            f"uint {x} = "
            + s.declare("same", "uint $(uint value) { if (value) return 1; return 0; }")
            + f"({test});"
        ),
        lambda: f"uint {x} = 0;\nwhile ({x} < {test}) {x}++;",
        lambda: f"uint {x} = 0;\nfor (; {x} < 1; {x}++) if ({test}) break;",
        lambda: (
            f"uint {x} = 0, {x}_next = 0;\n"
            f"for (int {k} = 0; {k} < 2; {k}++) {{ {x} = {x}_next; {x}_next = {test}; }}"
        ),
    )
    return f"{route}\nif ({x}) {{\n{converge(s)}\n}}"


@step("barrier-divergence", Reach.GROUP)
def in_loop_header(s: Scope) -> str:
    text = f"uint $(uint x) {{\nbarrier({FENCE}); {s.mark}\nreturn x;\n}}"
    k, met, rounds = s.name("k"), s.declare("met", text), f"({parting(s)} ? 2 : 1)"
    return s.pick(
        f"for (uint {k} = 0; {met}({k}) < {rounds}; {k}++) {fold(s, k)}",
        f"for (uint {k} = 0; {k} < {rounds}; {k} = {met}({k} + 1)) {fold(s, k)}",
        f"uint {k} = 0;\n{k}_top:\n{k} = {met}({k} + 1);\nif ({k} < {rounds}) goto {k}_top;",
    )
