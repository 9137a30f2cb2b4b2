"""Puts steps inside branches, loops and helpers, such that a planted fault is still reached."""

from dataclasses import replace

from draft import STEPS, Reach, Scope
from expressions import condition, fold, mixed, number


def statement(s: Scope) -> str:
    if s.depth > 0 and s.chance(0.55):
        wrap = s.pick(branch, branch, switch, loop, loop, jump, helper, helper)
        return wrap(replace(s, depth=s.depth - 1))
    return (s.planted or s.pick(*(each for each in STEPS if each.needs <= s.reach))).write(s)


def narrowed(s: Scope) -> tuple[Scope, Reach]:
    """A scope for the body of a branch, and how widely its condition must agree."""
    least = s.planted.needs if s.planted else Reach.ITEM
    reach = s.pick(*(each for each in Reach if each >= least))
    return replace(s, reach=min(s.reach, reach)), reach


def filler(s: Scope) -> str:
    return fold(s, mixed(s))


def branch(s: Scope) -> str:
    inner, reach = narrowed(s)
    if s.chance(0.5):
        return f"if ({condition(s, reach)}) {{\n{statement(inner)}\n}}"
    return f"""if ({condition(s, reach, holds=False)}) {{
        {filler(s)}
        }} else {{
        {statement(inner)}
        }}"""


def switch(s: Scope) -> str:
    inner, reach = narrowed(s)
    return f"""switch ({condition(s, reach)} ? {number(s, s.pick(1, 2))} : 7) {{
        case 1:
        {filler(s)}
        {s.pick("case 2", "case 3: case 2")}: {{
        {statement(inner)}
        break;
        }}
        default:
        {filler(s)}
        }}"""


def jump(s: Scope) -> str:
    inner, reach = narrowed(s)
    skip, label = condition(s, reach, holds=False), s.name("skip")
    return s.one_of(
        lambda: f"if ({skip}) goto {label};\n{{\n{statement(inner)}\n}}\n{label}:;",
        lambda: f"do {{\nif ({skip}) break;\n{statement(inner)}\n}} while (0);",
    )


def loop(s: Scope) -> str:
    inner, reach = narrowed(s)
    k, count = s.name("k"), number(s, s.pick(1, 2, 3))
    if reach != Reach.LAUNCH:
        count = f"({condition(s, reach)} ? {count} : 1u)"
    body = statement(replace(inner, is_repeated=True))
    return s.pick(
        f"for (uint {k} = 0; {k} < {count}; {k}++) {{\n{body}\n}}",
        f"for (int {k} = {count}; {k} > 0; --{k}) {{\n{body}\n}}",
        f"for (uint {k} = 0; {k} <= {count}; {k}++) {{\nif ({k} == 0) continue;\n{body}\n}}",
        f"uint {k} = {count};\nwhile ({k}--) {{\n{body}\n}}",
        f"uint {k} = 0;\ndo {{\n{body}\n}} while (++{k} != {count});",
        f"for (uint {k} = 1;; {k}++) {{\n{body}\nif ({k} >= {count}) break;\n}}",
        f"uint {k} = 0;\n{k}_top: {{\n{body}\n}}\nif (++{k} < {count}) goto {k}_top;",
    )


def after_early_exit(s: Scope) -> tuple[str, Scope]:
    """A return that some may take, and the scope of the rest of the function."""
    inner, reach = narrowed(s)
    return f"if ({condition(s, reach, holds=False)}) {s.leave}", inner


def helper(s: Scope) -> str:
    first = len(s.draft.resources)
    guard, inner = "", replace(s, in_helper=True)
    if s.chance(0.4):
        guard, inner = after_early_exit(inner)
    body = statement(inner)
    used = s.draft.resources[first:]
    parameters = "".join(f", {each.parameter}" for each in used)
    name = s.declare(
        "part",
        f"""{s.pick("", "static ", "static inline ")}\
uint $(uint acc, global uint *out, global const uint *in{parameters}) {{
        {s.draft.ids}
        {guard}
        {body}
        return acc;
        }}""",
    )
    return f"acc = {name}(acc, out, in{''.join(f', {each.name}' for each in used)});"
