import pytest


def one_item(kcheck, body, *options):
    return kcheck.check(
        f"// kcheck-launch: k global=1 in={{7}}\nkernel void k(global int *in) {{\n{body}\n}}\n",
        *options,
    )


def test_the_format_language(kcheck):
    prints = {
        '"%d|%5i|%-5u|%+03d", -1, 2, 3u, in[0]': "-1|    2|3    |+07",
        '"%#x %X %#o", 255, 255, 8': "0xff FF 010",
        '"%hhd %hhu %hd %d %u", 200, -1, 65535, (char)-3, (uchar)250': "-56 255 -1 -3 250",
        '"%ld %lu %lx", LONG_MIN, ULONG_MAX, get_global_size(0)': f"{-(2**63)} {2**64 - 1} 1",
        '"%f %.2e %g %a", 1.5f, 1234.5f, 0.0001f, 0.5f': "1.500000 1.23e+03 0.0001 0x1p-1",
        '"%.17g %f %F", 0.1, -INFINITY, INFINITY': "0.10000000000000001 -inf INF",
        '"%c%c [%6s] [%-4.2s] 100%%", 111, \'k\', "right", "left"': "ok [ right] [le  ] 100%",
        '"%.1v4hlf", (float4)(1, 2, 3, 4)': "1.0,2.0,3.0,4.0",
        '"%v3hld %#v2hhx", (int3)(1, -2, 3), (uchar2)(250)': "1,-2,3 0xfa,0xfa",
        '"%v2ld %v2hd", (long2)(-1), (short2)(-2)': "-1,-1 -2,-2",
        '"%s %d", in[0] > 5 ? "big" : "small", in[0] > 5': "big 1",
        '"%p", (global void *)0': "0x0",
        '"\\t\\"é\\"\\\\"': '\t"é"\\',
    }
    outcome = one_item(kcheck, "".join(f'printf({each}); printf("\\n");\n' for each in prints))
    assert (outcome.status, outcome.kinds) == (0, []), outcome.stderr
    assert outcome.stdout.splitlines() == list(prints.values())


def test_formats_that_do_not_fit(kcheck):
    prints = {
        '"%d\\n", 1.75f': "but `1.75f` has type `float`; use `%f`",
        '"%d\\n", get_global_id(0)': "; use `%lu`",
        '"%f\\n", (float2)(1)': "use `%v2hlf`",
        '"%v4f\\n", (float4)(1)': "a vector needs its lanes' size",
        '"%s\\n", in': "expects a string literal",
        '"%d %x\\n", 1': "`%x` has no argument: the format takes 2 arguments and is given 1",
        '"%d\\n", 1, in[0]': "`in[0]` is never printed",
        'in[0] ? "%f\\n" : "%d\\n", in[0]': "expects a floating-point number",
    }
    outcome = one_item(kcheck, "".join(f"printf({each});\n" for each in prints))
    assert (outcome.status, outcome.kinds) == (1, ["printf-format"] * len(prints)), outcome.stderr
    for finding, words in zip(outcome.findings, prints.values(), strict=True):
        assert words in finding["message"]
    assert outcome.stdout.splitlines()[:3] == ["1.75", "0", "1.000000,1.000000"]


def test_a_surplus_argument_is_only_a_warning(kcheck):
    outcome = one_item(kcheck, 'printf("%d", 1, 2);')
    assert (outcome.status, outcome.kinds, outcome.stdout) == (0, ["printf-format"], "1")
    outcome = kcheck("instrument", "kernel.cl", "-o", "-")
    assert outcome.status == 0 and "warning: `2` is never printed" in outcome.stderr
    assert one_item(kcheck, 'printf("%f", 1, 2);').status == 1


def test_a_wrong_format_is_found_where_it_does_not_run(kcheck):
    outcome = one_item(kcheck, 'if (in[0] < 0) printf("%f", in[0]);')
    assert (outcome.kinds, outcome.stdout) == (["printf-format"], "")


GRID = r"""
    // kcheck-launch: k global=4,2 local=2,1 global-offset=10,0 round=1
    // kcheck-launch: k global=4,2 local=2,2 global-offset=10,0 round=2
    kernel void k(int round) {
        printf("%d:%d,%d", round, (int)get_global_id(0), (int)get_global_id(1));
        barrier(CLK_LOCAL_MEM_FENCE);
        printf("\n");
    }
"""


def test_prints_come_by_launch_then_work_item_then_sequence(kcheck):
    expected = [f"{n}:{x},{y}" for n in (1, 2) for y in range(2) for x in range(10, 14)]
    assert kcheck.check(GRID).stdout.splitlines() == expected


def test_one_work_items_prints(kcheck):
    assert kcheck.check(GRID, "--item", "12,1").stdout == "1:12,1\n2:12,1\n"


@pytest.mark.parametrize(("size", "is_enough"), [("1024", False), ("1M", True)])
def test_a_full_buffer_says_what_was_lost(kcheck, size, is_enough):
    source = r"""
        // kcheck-launch: k global=1000
        kernel void k() { printf("%d\n", (int)get_global_id(0)); }
    """
    outcome = kcheck.check(source, "--print-buffer", size)
    lost = outcome.summary["dropped_prints"]
    assert len(outcome.stdout.splitlines()) + lost == 1000
    assert (lost == 0) == is_enough
    assert (f"lost {lost} prints; raise it with --print-buffer" in outcome.stderr) != is_enough


def test_a_failed_assertion_is_counted_and_the_work_item_goes_on(kcheck):
    outcome = kcheck.check(r"""
        // kcheck-launch: k global=8 local=8 in=[8]:iota
        kernel void k(global int *in) {
            int v = in[get_global_id(0)];
            assert(v >= 0);
            assert(v != 6);
            if (v == 6) printf("after\n");
        }
    """)
    (finding,) = outcome.findings
    assert finding["message"] == "assertion `v != 6` failed in work-item (6,0,0)"
    assert finding["locations"][0]["line"] == 5
    assert (outcome.status, outcome.stdout) == (1, "after\n")


def test_a_source_can_define_assert_away_for_other_builds(kcheck):
    outcome = one_item(kcheck, "#ifndef __KCHECK__\n#define assert(x)\n#endif\nassert(in[0] == 0);")
    assert outcome.kinds == ["assertion"]


def test_a_string_has_an_address(kcheck):
    outcome = kcheck.check("""
        // kcheck-launch: k global=1
        constant char name[] = "abc";
        kernel void k(void) { printf("%s %p %lx\\n", name, name, (ulong)name); }
    """)
    text, pointer, number = outcome.stdout.split()
    assert (outcome.kinds, text, int(pointer, 16)) == ([], "abc", int(number, 16))
