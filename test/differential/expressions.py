"""Expressions whose values the generator knows, though a compiler may not."""

from collections.abc import Callable

from draft import Reach, Scope

KNOWN_WORDS = 64  # The length of `in`, and more than any launch's work-items.


def number(s: Scope, value: int) -> str:
    """A uint that is `value` in every work-item."""
    forms: list[Callable[[], str]] = [
        lambda: f"{value}u",
        lambda: s.argument("n", "uint ", str(value)),
        lambda: f"(in[gid] - gid + {value})",
        lambda: s.declare("COUNT", f"#define $ ({value}u)"),
        lambda: f"({s.argument('n', 'uint ', str(value + 1))} - 1)",
    ]
    if value < KNOWN_WORDS:
        forms.append(lambda: f"in[{value}]")
    return s.one_of(*forms)


def own_id(s: Scope) -> str:
    """The value of `gid`."""
    forms = ["gid", "gid", "in[gid]", f"((uint)get_group_id(0) * {s.draft.group_size} + lid)"]
    return s.pick(*forms, "(uint)get_global_id(0)" if s.draft.is_flat else "gid")


def is_witness(s: Scope) -> str:
    return f"{own_id(s)} == {number(s, s.draft.witness)}"


def condition(s: Scope, reach: Reach, holds: bool = True) -> str:
    """Is `holds` for the witness and all within its `reach`. ITEM splits every group."""
    size = s.draft.group_size
    group, lid = divmod(s.draft.witness, size)
    forms: list[Callable[[], tuple[str, bool]]]
    if reach == Reach.LAUNCH:
        forms = [
            lambda: ("lid < 1000", True),
            lambda: (f"{own_id(s)} >= {number(s, s.draft.items)}", False),
            lambda: (f"{number(s, 5)} > 3", True),
            lambda: (f"{number(s, 0)}", False),
            lambda: ("(acc | 1) != 0", True),
            lambda: (f"lid / {number(s, size)}", False),
        ]
    elif reach == Reach.GROUP:
        forms = [
            lambda: (f"get_group_id(0) == {number(s, group)}", True),
            lambda: ("in[get_group_id(0)] & 1", group % 2 == 1),
            lambda: (f"{own_id(s)} / {size} != {group}", False),
            lambda: (f"gid < {number(s, size)}", group == 0),
        ]
    else:
        forms = [
            lambda: (f"lid == {number(s, lid)}", True),
            lambda: (f"lid < {number(s, size // 2)}", lid < size // 2),
            lambda: (f"{own_id(s)} & 1", s.draft.witness % 2 == 1),
            lambda: ("in[lid] % 3", lid % 3 != 0),
        ]
    text, value = s.pick(*forms)()
    return f"({text})" if value == holds else f"!({text})"


def mixed(s: Scope) -> str:
    """Any uint."""
    return s.pick(
        "acc",
        "(acc ^ gid)",
        f"(acc * {s.random.randrange(3, 99, 2)} + lid)",
        f"rotate(acc, {s.random.randrange(1, 32)}u)",
        f"(acc + in[acc % {KNOWN_WORDS}])",
    )


def fold(s: Scope, value: str) -> str:
    """A statement that makes the result depend on `value`."""
    return s.pick(f"acc = acc * 31 + {value};", f"acc += {value};", f"acc ^= {value} + 1;")


def barrier(s: Scope, space: str, fenced: bool = True) -> str:
    """A statement that holds a barrier, with or without the fence for `space`."""
    fences = {"local": "CLK_LOCAL_MEM_FENCE", "global": "CLK_GLOBAL_MEM_FENCE"}
    right = fences.pop(space)
    (other,) = fences.values()
    flags = s.pick(right, right, f"{right} | {other}") if fenced else other
    forms: list[Callable[[], str]] = [
        lambda: f"barrier({flags});",
        lambda: f"barrier({flags});",
        lambda: s.declare("SYNC", f"#define $() barrier({flags})") + "();",
        lambda: s.declare("sync", f"void $(void) {{ barrier({flags}); }}") + "();",
        lambda: f"acc = (barrier({flags}), acc + 1);",
        lambda: (
            "acc += "
            + s.declare("after", f"uint $(uint x) {{ barrier({flags}); return x / 2; }}")
            + "(acc);"
        ),
    ]
    return s.one_of(*forms)
