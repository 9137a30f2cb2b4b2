"""Work-items that share memory, with or without what orders them."""

from draft import Reach, Scope, step
from expressions import barrier, fold, mixed, number, own_id

from steps.pointers import carry


def shared(s: Scope, element: str = "uint") -> tuple[str, str]:
    """An address space, and in it an array with an element for each work-item of the group."""
    size = s.draft.group_size
    if s.chance(0.6):
        return "local", s.local(size, element)
    return "global", f"({s.buffer(s.draft.items, element=element)} + get_group_id(0) * {size})"


def neighbour(s: Scope) -> str:
    size = s.draft.group_size
    return s.pick("lid ^ 1", f"(lid + 1) % {number(s, size)}", f"{size - 1} - lid")


def ordering(s: Scope, space: str) -> str:
    """The barrier that the fault leaves out, or gives the wrong fence."""
    return "" if s.bad and s.chance(0.5) else barrier(s, space, fenced=not s.bad)


def before_next_round(s: Scope, space: str) -> str:
    return barrier(s, space) if s.is_repeated else ""


@step("data-race", Reach.GROUP)
def exchange(s: Scope) -> str:
    element, lane = s.pick(("uint", ""), ("uint", ""), ("uchar", ""), ("uint2", ".y"))
    space, array = shared(s, element)
    return f"""{array}[lid] = ({element})({mixed(s)}); {s.mark}
        {ordering(s, space)}
        {fold(s, f"{array}[{neighbour(s)}]{lane}")} {s.mark}
        {before_next_round(s, space)}"""


@step("data-race", Reach.GROUP)
def overwrite(s: Scope) -> str:
    space, array = shared(s)
    return f"""{array}[lid] = {mixed(s)};
        {barrier(s, space)}
        {fold(s, f"{array}[{neighbour(s)}]")} {s.mark}
        {ordering(s, space)}
        {array}[lid] += lid + 1; {s.mark}
        {before_next_round(s, space)}"""


@step("data-race", Reach.GROUP)
def reduction(s: Scope) -> str:
    (space, array), k = shared(s), s.name("k")
    return f"""{array}[lid] = {mixed(s)};
        {barrier(s, space)}
        for (uint {k} = {number(s, s.draft.group_size // 2)}; {k} > 0; {k} >>= 1) {{
        if (lid < {k}) {array}[lid] += {array}[lid + {k}]; {s.mark}
        {ordering(s, space)}
        }}
        if (lid == 0) {fold(s, f"{array}[0]")}
        {before_next_round(s, space)}"""


@step("data-race", Reach.GROUP)
def broadcast(s: Scope) -> str:
    word = s.local_word()
    return f"""if (lid < {number(s, s.either(1, 2))}) {word} = gid + 1; {s.mark}
        {barrier(s, "local")}
        {fold(s, word)}
        {before_next_round(s, "local")}"""


@step("data-race", Reach.GROUP)
def counters(s: Scope) -> str:
    bins, index = s.buffer(2, ""), f"{own_id(s)} % 2"
    atomic = s.pick(f"atomic_inc(&{bins}[{index}]);", f"atomic_max({bins} + {index}, acc);")
    plain = s.pick(f"{bins}[{index}] += gid + 1;", f"if (lid) {atomic} else acc += {bins}[1];")
    return f"{s.either(atomic, plain)} {s.mark}"


@step("data-race", Reach.LAUNCH)
def scatter(s: Scope) -> str:
    """Indexes that look alike, of which some give each work-item an element of its own."""
    items, gid = s.draft.items, own_id(s)
    apart = [gid, f"{gid} * {number(s, 2)}", f"{items - 1} - {gid}", f"{gid} ^ 1"]
    colliding = ["lid", f"{gid} / 2", f"{gid} * {number(s, 0)}", f"{gid} % {items - 1}"]
    colliding += [f"(uchar)({gid} * 128) / 128", "get_group_id(0)"]
    index = s.pick(*s.either(apart, colliding))
    return f"{s.buffer(2 * items)}[{index}] {s.pick('=', '+=')} gid + 1; {s.mark}"


@step("data-race", Reach.LAUNCH)
def across_groups(s: Scope) -> str:
    data, size = s.buffer(s.draft.items), s.draft.group_size
    other = s.either("gid ^ 1", f"(gid + {size}) % {s.draft.items}")
    return f"""{data}[gid] = {mixed(s)}; {s.mark}
        {barrier(s, "global")}
        {fold(s, f"{data}[{other}]")} {s.mark}
        {before_next_round(s, "global")}"""


@step(needs=Reach.GROUP)
def async_copy(s: Scope) -> str:
    size, event = s.draft.group_size, s.name("event")
    tile = s.local(size)
    return f"""event_t {event} = async_work_group_copy({tile}, in + get_group_id(0), {size}, 0);
        wait_group_events(1, &{event});
        {fold(s, f"{tile}[{neighbour(s)}]")}
        {before_next_round(s, "local")}"""


@step("data-race", Reach.GROUP)
def through_pointers(s: Scope) -> str:
    """The two accesses differ in width, and reach the array by different ways."""
    space, array = shared(s)
    there, theirs = carry(s, space, f"({array} + ({neighbour(s)}))")
    here, mine = carry(s, space, f"({array} + lid)")
    write = s.pick(f"*{mine} = acc;", f"vstore4((uchar4)(lid), 0, ({space} uchar *){mine});")
    read = s.pick(f"*{theirs}", f"(({space} uchar *){theirs})[3]")
    return f"""{there}
        {here}
        {write} {s.mark}
        {ordering(s, space)}
        {fold(s, read)} {s.mark}
        {before_next_round(s, space)}"""


@step("data-race", Reach.GROUP)
def overlapping_runs(s: Scope) -> str:
    data, k, stride = s.buffer(3 * s.draft.items), s.name("k"), number(s, s.either(3, 2))
    return s.pick(
        f"vstore3((uint3)(gid), 0, {data} + gid * {stride}); {s.mark}",
        f"for (uint {k} = 0; {k} < 3; {k}++) {data}[gid * {stride} + {k}] = gid; {s.mark}",
    )
