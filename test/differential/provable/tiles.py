"""Kernels whose work-items meet in local memory."""

from .buffers import BOUNDS, RACE, UNINIT
from .outline import Outline, shape

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


@shape(
    missing_barrier=RACE,
    wrong_fence=RACE,
    last_item_leaves="barrier-divergence",
    unwritten_element=UNINIT,
    stray_read=BOUNDS,
)
def exchange(o: Outline) -> str:
    o.buffers(o.items, o.items)
    o.take("int n", o.unless("last_item_leaves", o.items - o.pick(0, o.size), o.items - 1))
    o.take("int idle", o.unless("unwritten_element", -1, o.someone(o.items)))
    o.take("int stray", o.unless("stray_read", o.items, o.someone(o.items - o.size)))
    if o.fault == "unwritten_element":
        o.values["n"] = o.items
    is_argument = o.pick(False, True)
    if is_argument:
        o.take("local uint *tile", f"[{o.size}]")
    other = o.pick(f"{o.size - 1} - l", f"(l + 1) % {o.size}", "l ^ 1", f"(l + 3) & {o.size - 1}")
    barrier = {"missing_barrier": "", "wrong_fence": "barrier(CLK_GLOBAL_MEM_FENCE);"}
    races = ("missing_barrier", "wrong_fence")
    return f"""{"" if is_argument else f"local uint tile[{o.size}];"}
        {o.index("int")}
        int l = get_local_id(0), other = ({other}) + (i == stray ? {o.size} : 0);
        if (i != idle)
            tile[{o.disguised("l")}] = in[i];{o.mark(*races)}
        if (i >= n)
            return;
        {barrier.get(o.fault, BARRIER)}{o.mark("last_item_leaves")}
        out[i] = tile[other];{o.mark(*races, "unwritten_element", "stray_read")}"""


@shape(no_barrier_before_reuse=RACE, unwritten_corner=UNINIT, one_tile_more=BOUNDS)
def square_tiles(o: Outline) -> str:
    side, rounds = o.pick(2, 4), o.pick(2, 3)
    w, h = side * max(o.items // (2 * side * side), 2), 2 * side
    o.sizes = f"global={w},{h} local={side},{side}"
    o.buffers(w * h, w * h * rounds)
    o.take("int w", w)
    o.take("int end", w * h * rounds + o.unless("one_tile_more", 0, 1))
    o.take("int corner", o.unless("unwritten_corner", w * h, w * h - 1))
    race = o.mark("no_barrier_before_reuse")
    return f"""local uint tile[{side}][{side + o.pick(0, 1)}];
        int x = get_local_id(0), y = get_local_id(1);
        int i = get_global_id(1) * w + get_global_id(0);
        uint sum = 0;
        for (int start = 0; start < end; start += w * get_global_size(1)) {{
            if (i != corner)
                tile[y][x] = in[start + i];{race}{o.mark("one_tile_more")}
            {BARRIER}
            for (int k = 0; k < {side}; k++)
                sum += tile[k][y];{race}{o.mark("unwritten_corner")}
            {o.unless("no_barrier_before_reuse", BARRIER, "")}
        }}
        out[i] = sum;"""


@shape(unordered_last_steps=RACE, shared_result=RACE, last_result=BOUNDS)
def reduction(o: Outline) -> str:
    o.buffers(o.groups - o.unless("last_result", 0, 1), o.items)
    o.take("int last", o.groups - o.unless("shared_result", 1, 2))
    o.take("int ordered", o.unless("unordered_last_steps", 0, 1))
    tree = o.mark("unordered_last_steps")
    return f"""local uint sums[{o.size}];
        {o.index()}
        int l = get_local_id(0), step = get_local_size(0) / 2;
        sums[l] = in[i];
        for (; step > ordered; {o.pick("step >>= 1", "step /= 2")}) {{
            {BARRIER}
            if (l < step)
                sums[l] += sums[l + step];{tree}
        }}
        if (l < step)
            sums[l] += sums[l + step];{tree}
        if (l == 0)
            out[min((int)get_group_id(0), last)] = sums[0];{o.mark("shared_result", "last_result")}
        """
