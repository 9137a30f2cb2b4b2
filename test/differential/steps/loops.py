"""Loops that end, and their near twins that never do."""

from draft import Reach, Scope, step
from expressions import barrier, fold, is_witness, number


def counted(s: Scope, body: str) -> str:
    k, fewer = s.name("k"), s.pick(2, 6)
    header = s.one_of(
        lambda: f"for (uchar {k} = 250; {k} < {number(s, s.either(255, 256))}; {k}++)",
        lambda: f"for ({s.either('int', 'uint')} {k} = {number(s, fewer)}; {k} >= 0; {k}--)",
        lambda: f"for (uint {k} = 0; {k} != {number(s, fewer + s.bad)}; {k} += 2)",
        lambda: f"for (uint {k} = 0; {k} < {fewer}; {k} += {number(s, s.either(1, 0))})",
        lambda: f"for (uint {k} = {number(s, s.either(1, 0))}; {k} < 20; {k} *= 2)",
        lambda: f"for (ushort {k} = 65533; {k} <= {number(s, 65534 + s.bad)}; ++{k})",
        lambda: f"for (uint {k} = {number(s, 9)}; {k} > 0; {k} = ({k} + {int(s.bad)}) / 2)",
    )
    return f"{header} {{ {s.mark}\n{fold(s, k)}\n{body}\n}}"


@step("loop-cap")
def counter(s: Scope) -> str:
    return counted(s, "")


@step("loop-cap", Reach.GROUP)
def counter_with_barrier(s: Scope) -> str:
    return counted(s, barrier(s, "local"))


@step("loop-cap")
def skipped_increment(s: Scope) -> str:
    k = s.name("k")
    return f"""uint {k} = 0;
        while ({k} < {number(s, 4)}) {{ {s.mark}
        {fold(s, k)}
        if ({k} == 2 && {is_witness(s)}) {{ {s.either(f"{k}++; ", "")}continue; }}
        {k}++;
        }}"""


@step("loop-cap")
def linked_list(s: Scope) -> str:
    links = s.argument("links", "global const uint *", s.either("{2,3,1,9}", "{2,3,1,2}"))
    at = s.name("at")
    follow = f"{fold(s, at)}\n{at} = {links}[{at}];"
    return f"uint {at} = lid % 4;\n" + s.pick(
        f"do {{ {s.mark}\n{follow}\n}} while ({at} != 9); {s.mark}",
        f"for (;;) {{ {s.mark}\n{follow}\nif ({at} == 9) break;\n}}",
        f"{at}_next:\n{follow}\nif ({at} != 9) goto {at}_next; {s.mark}",
        f"while (1) {{ {s.mark}\n{follow}\nif ({at} == 9) goto {at}_end;\n}}\n{at}_end:;",
    )


@step("loop-cap")
def bound_that_moves(s: Scope) -> str:
    k, end = s.name("k"), s.name("end")
    grow = s.pick(f"{end} = {k} + 2;", f"*{end}_at = {k} + 2;")
    return f"""uchar {end} = 3, *{end}_at = &{end};
        for (uchar {k} = 0; {k} != {end}; {k}++) {{ {s.mark}
        {fold(s, k)}
        if ({k} < {number(s, s.either(5, 256))}) {grow}
        }}"""


@step()
def finite_beyond_the_cap(s: Scope) -> str:
    k, below = s.name("k"), s.pick("<", "<=", "!=")
    end = s.argument("n", "uint ", "1500")
    return f"for (uint {k} = 0; {k} {below} {end}; {k}++) {fold(s, k)}"
