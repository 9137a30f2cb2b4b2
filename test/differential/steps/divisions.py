"""Integer divisions whose divisor is never zero, or is for the witness."""

from draft import Scope, step
from expressions import fold, mixed, number, own_id


def divisor(s: Scope) -> str:
    zero_for_witness = f"({own_id(s)} ^ {number(s, s.draft.witness)})"
    return s.either(f"({zero_for_witness} + 1)", zero_for_witness)


@step("division-by-zero")
def scalar(s: Scope) -> str:
    by, sign, value = divisor(s), s.pick("/", "%"), mixed(s)
    if s.chance(0.2):
        text = f"uint $(uint a, uint b) {{\nreturn a {sign} b; {s.mark}\n}}"
        return fold(s, f"{s.declare('ratio', text)}({value}, {by})")
    line = s.one_of(
        lambda: fold(s, f"{value} {sign} {by}"),
        lambda: fold(s, f"(uint)((ulong){value} * 77 {sign} {by})"),
        lambda: fold(s, f"(uint)((int)({value} >> 1) {sign} (int){by})"),
        lambda: fold(s, f"{s.declare('OVER', f'#define $(a, b) (a {sign} b)')}({value}, {by})"),
        lambda: f"acc {sign}= {by};",
        lambda: f"{s.buffer(s.draft.items)}[gid] {sign}= {by};",
    )
    return f"{line} {s.mark}"


@step("division-by-zero")
def vector(s: Scope) -> str:
    element, lanes, name = s.pick("uint", "uchar", "ulong"), s.pick(2, 3, 4, 8), s.name("vector")
    divisors = [f"({element}){lane + 1}" for lane in range(lanes)]
    lane = s.random.randrange(lanes)
    divisors[lane] = f"({element}){divisor(s)}"
    by, sign = s.pick(f"({element}{lanes})({', '.join(divisors)})", divisors[lane]), s.pick(*"/%")
    return f"""{element}{lanes} {name} = ({element}{lanes})(({element}){mixed(s)});
        {s.pick(f"{name} {sign}= {by};", f"{name} = {name} {sign} {by};")} {s.mark}
        {fold(s, f"(uint){name}.s{lane}")}"""


@step()
def guarded(s: Scope) -> str:
    by = s.name("by")
    quotient = s.pick(f"({by} ? acc / {by} : 1)", f"({by} && acc % {by})", f"acc / max({by}, 1u)")
    return f"uint {by} = {own_id(s)} % 3;\n{fold(s, quotient)}"
