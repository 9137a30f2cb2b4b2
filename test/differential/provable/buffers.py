"""Kernels without barriers."""

from .outline import Outline, shape

BOUNDS, RACE, UNINIT = "out-of-bounds", "data-race", "uninitialized-read"


@shape(one_more_in_last_group=BOUNDS, short_input=BOUNDS)
def guarded(o: Outline) -> str:
    n = o.items - o.random.randrange(1, o.size)
    o.buffers(n, o.unless("short_input", n, n - 1))
    o.take("int n", o.unless("one_more_in_last_group", n, n + 1))
    guard = o.pick("if (i < n)", "if (i >= n)\nreturn;", "if (!(n <= i))", "if (i + 1 <= n)")
    marks = o.mark("one_more_in_last_group", "short_input")
    return f"{o.index()}\n{guard}\nout[{o.disguised('i')}] = in[{o.disguised('i')}] * 3;{marks}"


@shape(wrapping_sum=BOUNDS, wrapping_bound=BOUNDS, signed_difference=BOUNDS, narrow_index=BOUNDS)
def wrapping(o: Outline) -> str:
    o.groups = max(o.groups, 256 // o.size + 1)
    n = o.items - 3
    signed, narrow = (
        o.unless("signed_difference", "", "(int)"),
        o.unless("narrow_index", "", "uchar"),
    )
    # A guard, the index that it guards, and a right and a wrong `x`.
    forms = {
        "wrapping_sum": ("i + x < n", "i", 1, 2**32 - 1),
        "wrapping_bound": ("i < n - x", "i", n // 2, n + 1),
        "signed_difference": (f"{signed}(i - x) < (int)n", "(int)(i - x)", 2, 2),
        "narrow_index": (f"({narrow or 'uint'})i < x", "i", n, 256),
    }
    guard, at, right, wrong = forms[o.fault or o.pick(*forms)]
    o.buffers(n, 1)
    o.take("uint n", n)
    o.take("uint x", wrong if o.fault else right)
    return f"{o.index('uint')}\nif ({guard})\nout[{at}] = i + in[0];{o.mark(*forms)}"


@shape(counter_past_end=BOUNDS, counter_onto_next=RACE, counter_back="loop-cap", short_stride=RACE)
def strided(o: Outline) -> str:
    n = o.items * o.pick(2, 3) + o.random.randrange(o.size)
    o.buffers(n, 1)
    o.take("int n", n)
    o.take("int stride", o.unless("short_stride", o.items, o.items - 1))
    o.take("int odd", o.unless("counter_past_end", o.someone(n - 1), n - 1))
    o.take("int ahead", int(o.fault in ("counter_past_end", "counter_onto_next")))
    o.take("int back", o.unless("counter_back", 0, o.items))
    head, step = o.pick(
        ("for (int j = i; j < n; j += stride) {", ""),
        ("int j = i;\nwhile (j < n) {", "j += stride;"),
    )
    marks = o.mark("counter_past_end", "counter_onto_next", "short_stride")
    return f"""{o.index()}
        {head}{o.mark("counter_back")}
            int was = j;
            if (j == odd)
                j += ahead;
            out[{o.disguised("j")}] = i + in[0];{marks}
            j = was == odd ? was - back : was;
            {step}
        }}"""


@shape(overlapping_pitch=RACE, unused_dimension=RACE, short_last_row=BOUNDS)
def pitched(o: Outline) -> str:
    across, down = o.groups, o.pick(2, 3)
    w, h = across * o.size - o.random.randrange(o.size), down * 2 - o.pick(0, 1)
    pitch, start = o.unless("overlapping_pitch", w + o.pick(0, 1, 13), w - 1), o.pick(0, 7)
    o.sizes = f"global={o.items},{down * 2},{o.unless('unused_dimension', 1, 2)} local={o.size},2,1"
    o.buffers(start + (h - 1) * pitch + w - o.unless("short_last_row", 0, 1), w * h)
    for name, value in {"w": w, "h": h, "pitch": pitch, "start": start}.items():
        o.take(f"int {name}", value)
    row = o.pick("y", "(h - 1 - y)")
    place = o.pick(
        f"out[start + {row} * pitch + {o.disguised('x')}]",
        f"out[mad24({row}, pitch, x + start)]",
        f"((global uint *)((global uchar *)(out + start) + {row} * pitch * 4))[x]",
    )
    marks = o.mark("overlapping_pitch", "unused_dimension", "short_last_row")
    return f"""int x = get_global_id(0), y = get_global_id(1);
        if (x < w && y < h)
            {place} = in[y * w + x] + get_global_id(2);{marks}"""


@shape(aliased_arguments=RACE)
def aliased(o: Outline) -> str:
    near = o.pick(1, o.size, o.items - 1)
    source, shift = o.pick(("&out", 0), ("&out", o.items), (f"[{2 * o.items}]:iota", near))
    o.take("global uint *out", f"[{2 * o.items}]:iota")
    o.take("global const uint *in", o.unless("aliased_arguments", source, "&out"))
    o.take("int shift", o.unless("aliased_arguments", shift, near))
    return f"{o.index()}\nout[i] = in[{o.disguised('i')} + shift] + 1;{o.mark('aliased_arguments')}"


@shape(short_columns=RACE, one_row_more=BOUNDS, zero_divisor="division-by-zero")
def transposed(o: Outline) -> str:
    w = o.pick(2, 3, 4, 5)
    h = (o.items - 1) // w
    o.buffers(w * h, o.items)
    o.take("int w", w)
    o.take("int h", o.unless("short_columns", h, h - 1))
    o.take("int n", w * h + o.unless("one_row_more", 0, 1))
    o.take("int zero", o.unless("zero_divisor", o.pick(-1, w * h), o.someone(w * h)))
    if o.fault == "one_row_more":  # The last column comes first, so its next element is outside.
        column = "(w - 1 - i % w)"
    else:
        column = o.pick("(i % w)", "(i - i / w * w)", "(w - 1 - i % w)")
    return f"""{o.index("int")}
        if (i >= n)
            return;
        uint value = i * 1000 + 7 / (i - zero);{o.mark("zero_divisor")}
        out[{column} * h + i / w] = value + in[i];{o.mark("short_columns", "one_row_more")}"""


@shape(far_partner=RACE, narrow_mask=RACE)
def pairs(o: Outline) -> str:
    bit = o.pick(0, 1, 2)
    width = (o.items - 1).bit_length() - o.unless("narrow_mask", 0, 1)
    o.buffers(4 * o.items + 16, 1)
    o.take("uint bit", bit)
    o.take("uint apart", o.unless("far_partner", 1, 2) << bit)
    o.take("uint mask", 2**width - 1)
    marks = o.mark("far_partner", "narrow_mask")
    return f"""{o.index("uint")}
        uint j = i & mask, low = (j >> bit << (bit + 1)) + (j & ((1u << bit) - 1));
        out[low] = 2 * i + in[0];{marks}
        out[low + apart] = 2 * i + 1;{marks}"""


@shape(overlapping_vectors=RACE, last_lane=BOUNDS)
def vectors(o: Outline) -> str:
    step, start = o.unless("overlapping_vectors", o.pick(4, 5), 3), o.pick(0, 1, 4)
    o.buffers(start + step * (o.items - 1) + 4 - o.unless("last_lane", 0, 1), 4 * o.items)
    o.take("int step", step)
    store = f"vstore4(value, 0, to);{o.mark('overlapping_vectors', 'last_lane')}"
    put = o.helper("void", "uint4 value, global uint *to", store)
    return f"{o.index()}\n{put}(vload4(i, in), out + {start} + {o.disguised('i')} * step);"


@shape(hole_in_buffer=UNINIT, hole_in_array=UNINIT)
def filled(o: Outline) -> str:
    """The second launch reads what the first wrote."""
    o.take("global const uint *in", f"[{o.items}]:iota")
    o.take("global uint *out", f"[{o.items}]:uninit")
    o.take("int left_out", o.unless("hole_in_buffer", o.items, o.someone(o.items)))
    o.take("int hasty", o.unless("hole_in_array", -1, o.someone(o.items)))
    o.later_launches.append({"in": "&out", "out": f"[{o.items}]", "left_out": -1, "hasty": -1})
    return f"""{o.index("int")}
        uint kept[4];
        for (int j = 0; j < (i == hasty ? 3 : 4); j++)
            kept[j] = in[{o.disguised("i")}] + j;{o.mark("hole_in_buffer")}
        if (i != left_out)
            out[i] = kept[0] + kept[3];{o.mark("hole_in_array")}"""
