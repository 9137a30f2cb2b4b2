import numpy as np
import pytest
from conftest import DRIVERS
from sample_kernels import REDUCTION

HELPERS = """
    // kcheck-launch: k global=3 in=[12]:iota(0.5) out=[3]
    #define WIDTH 4
    #define ADD(total, term) do { \\
        total += term; \\
      } while (0)
    float square(float x) { return x * x; }
    float norm(global const float *row) {
      float sum = 0;
    #pragma unroll
      for (int j = 0; j < WIDTH; j++)
        ADD(sum, square(row[j]));
      return sum;
    }
    kernel void k(global const float *in, global float *out) {
      int i = get_global_id(0);
      out[i] = norm(in + i * WIDTH);
    }
"""

APPLICATION = '''
    values = np.array([5, 6, 7], np.int32)
    buffer = buffer_of(values)
    build("""kernel void other(global int *v) {
      v[0] += 1;
      v[1] += 1;
    }""").other(queue, (1,), None, buffer)
    build("""kernel void cube(global int *v) {
      int x = v[get_global_id(0)];
      v[get_global_id(0)] = x * x * x;
    }""").cube(queue, (3,), None, buffer)
    cl.enqueue_copy(queue, values, buffer)
    print(values)
'''


def watching(*watches):
    return [word for watch in watches for word in ("--watch", watch)]


def on(driver, kcheck, *arguments):
    if driver == "rusticl":
        kcheck.environment["KCHECK_CHECKS"] = "-races"  # It takes ten seconds to compile them.
    outcome = kcheck.on(driver)(*arguments)
    assert outcome.status == 0, outcome.stderr
    return outcome.stdout.splitlines()


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_reduction_with_barriers(kcheck, driver):
    expected = []
    for group, tile in enumerate((np.arange(32) * 3).reshape(2, 16)):
        for step in 8, 4, 2, 1:
            expected.append(f"kernel.cl:9: ({group * 16},0,0): tile[lid + step] = {tile[step]}")
            tile[:step] += tile[step : 2 * step]
        listed = ", ".join(map(str, tile))
        expected.append(f"kernel.cl:12: ({group * 16},0,0): tile = {{{listed}}}")
    watches = watching("9:tile[lid + step] if lid == 0", "kernel.cl:12:tile")
    assert on(driver, kcheck, *watches, kcheck.write(REDUCTION)) == expected


@pytest.mark.parametrize("driver", DRIVERS)
def test_helpers_and_macros(kcheck, driver):
    row = np.arange(8, 12) * 0.5
    sums = np.concatenate([[0], np.cumsum(row**2)])
    expected = ["kernel.cl:10: (2,0,0): row = in+8"]
    for j in range(4):
        expected.append(f"kernel.cl:11: (2,0,0): square(row[j]) * WIDTH = {row[j] ** 2 * 4:g}")
        expected.append(f"kernel.cl:11: (2,0,0): sum = {sums[j]:g}")
    expected.append(f"kernel.cl:12: (2,0,0): sum = {sums[4]:g}")
    watches = watching("9:row", "11:square(row[j]) * WIDTH", "4:sum", "12:sum")
    assert on(driver, kcheck, "--item", "2", *watches, kcheck.write(HELPERS)) == expected


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_kernel_in_an_application(kcheck, driver):
    lines = on(driver, kcheck, "run", "--watch", "3:x * x", "--", *kcheck.application(APPLICATION))
    assert lines == [
        *(f"<program 2>:3: ({i},0,0): x * x = {x * x}" for i, x in enumerate([6, 7, 7])),
        "[216 343 343]",
    ]


def test_a_watch_that_fits_no_program(kcheck):
    command = kcheck.application(APPLICATION)
    outcome = kcheck.run(command, *watching("<program 1>:3:x", "<program 2>:3:x if x == 6"))
    assert outcome.stdout == "<program 2>:3: (0,0,0): x = 6\n[216 343 343]\n"
    assert outcome.status == 2
    assert "use of undeclared identifier 'x'" in outcome.stderr


def test_values_are_shown_by_their_types(kcheck):
    shown = {
        "c": "-3",
        "(uchar)c": "253",
        "ULONG_MAX": str(2**64 - 1),
        "(bool)c": "true",
        "0.1": "0.1",
        "1.0f / 3": "0.33333334",
        "-INFINITY": "-inf",
        "v": "(1.5, 2, -3)",
        "v.zx > 0": "(0, -1)",
        "body": "{id = 7, at = (1.5, 2), ages = {1, 2}}",
        "grid": "{{1, 2}, {3, 4}}",
        "grid[in[1]]": "{3, 4}",
        "grid[in[3]]": "<out of bounds>",
        "table": "{10, 20}",
        "in + 5": "in+5",
        "in - 1": "in-1",
        "&grid[1][1]": "grid+3",
        "(global short2 *)((global char *)in + 6)": "in+6 bytes",
        "kept[0]": "in+2",
        "none": "null",
        "c ? 1 : 2, max(in[2], 1)": "2",
    }
    source = """
        // kcheck-launch: k global=1 in=[4]:iota none=null
        constant int table[] = {10, 20};
        typedef struct { int id; float2 at; short ages[2]; } Body;
        kernel void k(global int *in, global int *none) {
          char c = -3;
          float3 v = (float3)(1.5f, 2, -3);
          Body body = {7, v.xy, {1, 2}};
          int grid[2][2] = {{1, 2}, {3, 4}};
          global int *kept[] = {in + 2};
        }
    """
    outcome = kcheck.check(source, *watching(*(f"10:{each}" for each in shown)))
    assert outcome.status == 0, outcome.stderr
    assert outcome.stdout.splitlines() == [
        f"kernel.cl:10: (0,0,0): {expression} = {value}" for expression, value in shown.items()
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_where_a_watch_stands(kcheck, line_end):
    source = """\ufeff// kcheck-launch: k global=1 out=[1]
kernel void k(global int *out) {
  int n = 0;
  for (int i = 0; i < 3; i++)
    if (i == 1)
      n += 10;
    else
      n += 1;
  // Größe

  switch (n) {
  case 12:
    n = n +
        100;
  }
  out[0] = n;
}""".replace("\n", line_end)
    lines = [6, 8, 9, 12, 14, 16]
    outcome = kcheck.check(source.encode(), "--dump", "out", *watching(*(f"{n}:n" for n in lines)))
    places = [(8, 0), (6, 1), (8, 11), (11, 12), (13, 12), (13, 12), (16, 112)]
    *watched, dumped = outcome.stdout.split("\n", len(places))
    assert watched == [f"kernel.cl:{line}: (0,0,0): n = {n}" for line, n in places]
    assert "112" in dumped


def test_a_watch_makes_no_race_and_hides_none(kcheck):
    assert kcheck.check(REDUCTION, "--watch", "7:in[lid] + sums[0]").kinds == []
    racy = REDUCTION.replace("barrier(CLK_LOCAL_MEM_FENCE);", ";")
    plain, watched = kcheck.check(racy), kcheck.check(racy, "--watch", "9:tile[lid]")
    races = [
        [f["locations"] for f in run.findings if "race" in f["kind"]] for run in (plain, watched)
    ]
    assert races[0] and races[0] == races[1]


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_faulty_watch_says_so_and_causes_no_finding(kcheck, driver):
    shown = {
        "in[i + 11]": ["5.5", "<out of bounds>"],
        "norm(in + 8 + i)": [f"{sum((n / 2) ** 2 for n in range(8, 12)):g}", "<out of bounds>"],
        "&in[(int)in[i - 1] + 1]": ["<out of bounds>", "in+1"],
        "7 / i": ["<division by zero>", "7"],
        "*(i ? in + 2 : 0)": ["<null pointer>", "1"],
        "*(global int *)((global char *)in + i)": ["0", "<misaligned>"],
        "i if in[i - 1] == 0": ["<out of bounds in the condition>", "1"],
    }
    source = kcheck.write(HELPERS.replace("global=3", "global=2"))
    # The one in `norm` is for the kernel's own calls, none of which has this row.
    watches = watching(*(f"16:{each}" for each in shown), "12:sum if *row >= 4")
    assert on(driver, kcheck, "--strict", *watches, source) == [
        f"kernel.cl:16: ({i},0,0): {watch.split(' if ')[0]} = {values[i]}"
        for i in range(2)
        for watch, values in shown.items()
    ]


def test_a_helper_that_a_watch_calls_is_neither_checked_nor_counted(kcheck):
    source = """
        // kcheck-launch: k global=4 local=4 out=[4]:uninit
        int peek(global int *at) {
          return *at;
        }
        kernel void k(global int *out) {
          out[get_global_id(0)] = 1;
        }
    """
    watch = watching("6:peek(out + 3) * 0")
    outcome = kcheck.check(source, *watch)
    assert (outcome.kinds, outcome.stdout.count(" = 0\n")) == ([], 4)
    profiled = kcheck("profile", "--json", "report.json", *watch, "kernel.cl")
    (lines,) = (each["lines"] for each in profiled.report["profile"]["sources"])
    assert {line["line"]: line["count"] for line in lines} == {2: 0, 3: 0, 5: 4, 6: 4}


def test_an_item_that_no_launch_has(kcheck):
    source = HELPERS.replace("global=3", "global=2 global-offset=1")
    outcome = kcheck.check(source, "--item", "0", "--watch", "16:i")
    assert (outcome.status, outcome.stdout) == (0, "")
    assert "--item: no launch has work-item (0,0,0)" in outcome.stderr
    assert "--item" not in kcheck.check(source, "--item", "2", "--watch", "16:i").stderr


def test_among_several_files_a_wrong_watch_names_its_file(kcheck):
    files = kcheck.write(HELPERS, "helpers.cl"), kcheck.write(REDUCTION, "reduction.cl")
    outcome = kcheck("--watch", "12:sum", "--item", "0", *files)
    assert (outcome.status, outcome.stdout) == (2, "helpers.cl:12: (0,0,0): sum = 3.5\n")
    assert "cannot watch `sum` at line 12 of 'reduction.cl'" in outcome.stderr


@pytest.mark.parametrize(
    ("watch", "message"),
    [
        ("12:summ", "<watch>:1:1: error: use of undeclared identifier 'summ'; did you mean 'sum'?"),
        ("12:sum if row.x", "<watch>:1:4: error: member reference base type"),
        ("8:sum", "it runs ahead of that line"),
        ("12:sum++", "it changes a value"),
        ("12:sum if (sum = 1)", "it changes a value"),
        ('12:printf("x")', "it calls `printf`, which may have side effects"),
        ("16:(k(in, out), 1)", "it calls `k`, which writes to memory"),
        ("12:sum); sum = (1", "parentheses that do not match"),
        ("2:1", "no function has that line"),
        ("99:1", "no function has that line"),
        ("other.cl:12:sum", "at line 12 of 'other.cl': no function has that line"),
        ("sum", "is not of the form [FILE:]LINE:EXPR[ if COND]"),
    ],
)
def test_a_wrong_watch(kcheck, watch, message):
    outcome = kcheck.check(HELPERS, "--watch", watch)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert message in outcome.stderr
