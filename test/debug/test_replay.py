"""Replayed values against those that NumPy or arithmetic by hand gives."""

import numpy as np
import pytest
from conftest import DRIVERS
from debugging import HELPERS, converse, expect
from sample_kernels import REDUCTION

APPLICATION = '''
    values = np.arange(8, dtype=np.int32)
    buffer = buffer_of(values)
    cube = build("""kernel void cube(global int *v, int add) {
      int x = v[get_global_id(0)];
      v[get_global_id(0)] = x * x * x + add;
    }""").cube
    for add in 1, 2:
        cube(queue, (8,), (4,), buffer, np.int32(add))
    cl.enqueue_copy(queue, values, buffer)
    print(*values)
'''


def braced(numbers):
    return "{" + ", ".join(f"{number:g}" for number in numbers) + "}"


@pytest.mark.parametrize("driver", DRIVERS)
def test_a_reduction_with_barriers(kcheck, driver):
    tile = np.arange(16, 32) * 3
    script = ["break 8"]
    for step in 8, 4, 2, 1:
        rows = "\n".join(f"({16 + lid},0,0)  {value}" for lid, value in enumerate(tile))
        script += ["continue", ("p step", step), ("p tile", braced(tile))]
        script += [("across tile[lid]", rows)]
        tile[:step] += tile[step : 2 * step]
    script += [
        ("who tile[3]", f"Work-item (19,0,0) wrote {tile[3]} at kernel.cl:9"),
        ("who tile[12]", f"Work-item (28,0,0) wrote {tile[12]} at kernel.cl:5"),
        ("p sums[1]", 0),
        "delete",
        ("continue", "Work-item (21,0,0) has ended"),
        ("p sums[1]", 3 * sum(range(16, 32))),
        ("p tile", braced(tile)),
    ]
    expect(kcheck.on(driver), ["--item=21", kcheck.write(REDUCTION)], script)


@pytest.mark.parametrize("driver", DRIVERS)
def test_helpers_and_macros(kcheck, driver):
    rows = (np.arange(16) / 2).reshape(4, 4)
    script = ["break square"]
    for j, x in enumerate(rows[2]):
        script += ["continue", ("p x", f"{x:g}"), "up", ("p j", j), ("p row", "in+8")]
        script += [("p sum", f"{sum(rows[2, :j] ** 2):g}"), "up", ("p i", 2)]
        script += [(f"p in[AT(i, {j})]", f"{x:g}")]
    script += ["delete", "continue", ("p *out@WIDTH", braced((rows**2).sum(axis=1)))]
    expect(kcheck.on(driver), ["--item=2", kcheck.write(HELPERS)], script)


@pytest.mark.parametrize("driver", DRIVERS)
def test_the_second_launch_of_a_pyopencl_program(kcheck, driver):
    first = np.arange(8) ** 3 + 1
    second = first**3 + 2
    script = [
        ("p x", first[6]),
        ("info args", "v = v+0\nadd = 2"),
        ("p v[4]@4", braced(first[4:])),
        "continue",
        ("p v[4]@4", "{" + ", ".join(map(str, second[4:])) + "}"),
    ]
    command = ["--when=3:x == 217", "--", *kcheck.application(APPLICATION)]
    opening = expect(kcheck.on(driver), command, script)
    assert " ".join(map(str, second)) in opening
    assert "Kernel `cube`, launch 2," in opening
    assert "Work-item (6,0,0), cube" in opening


def test_every_kind_of_value_and_of_write(kcheck):
    source = """
        // kcheck-launch: k global=2,2 local=2,2 in=[8]:iota count=[1] room=[8]
        typedef struct { char tag; float2 at; global const int *from; } Node;
        enum { SEVEN = 7 };
        constant short primes[] = {2, 3, 5};
        void bump(int *number) { *number += 10; }
        kernel void k(global const int *in, global int *count, local int *room) {
          int id = get_local_id(0) + 2 * get_local_id(1), unset, grid[2][2] = {{1, 2}, {3, id}};
          Node node = {'a', (float2)(0.5f, id), in + id};
          uchar4 bytes = (uchar4)(250, 251, 252, 253);
          bytes.yw += (uchar2)(5, 1);
          node.at.x = -primes[2];
          bump(&grid[1][1]);
          int4 four = vload4(1, in);
          float whole, part = modf(2.75f, &whole);
          event_t copy = async_work_group_copy(room, in, 8, 0);
          wait_group_events(1, &copy);
          atomic_add(count, id + 1);
          { int id = SEVEN;
            bytes.x = id; }
          local int *end = room + 8;
          end--;
        }
    """
    script = [
        ("until 19", "bytes.x = id"),
        ("p id", 7),
        "continue",
        ("p id", 3),
        ("p unset", "<unknown>"),
        ("p unset + 1", "`unset` is unknown"),
        ("p grid", "{{1, 2}, {3, 13}}"),
        ("who grid[1][1]", "wrote 13 at kernel.cl:5"),
        ("p node", "{tag = 97, at = (-5, 3), from = in+3}"),
        ("p node.from[1] + *node.from", 7),
        ("p bytes", "(7, 0, 252, 254)"),
        ("p/x bytes.hi", "(0xfc, 0xfe)"),
        ("p four.wx * 2", "(14, 8)"),
        ("p (float2)(whole, part)", "(2, 0.75)"),
        ("p *room@8", "{0, 1, 2, 3, 4, 5, 6, 7}"),
        ("x/3 room + 2", "room+2:\t2\t3\t4"),
        ("p *count", 10),
        ("who *count", "4 work-items wrote to it between the same barriers"),
        ("p end", "room+7"),
        ("p end - room == SEVEN && primes[1] == 3", 1),
        ("p end[1]", "out of the bounds of `room`, which has 8 elements"),
        ("p get_global_id(1) - 2", 2**64 - 1),
        ("p -7 / 2 + (uchar)300 + (1u << 33) + min(id, 2)", 45),
        ("p 1 / 3.0f", "0.33333334"),
        ("p id = 1", "would change the recording"),
        ("p " + "(" * 5000, "more than 200 deep"),
        ("whatis node.at * 2", "type = float2"),
    ]
    expect(kcheck, ["--item=1,1", kcheck.write(source)], script)


def test_a_barrier_in_nested_loops(kcheck):
    source = """
        // kcheck-launch: k global=2 local=2 out=[2] rounds=2
        kernel void k(global uint *out, uint rounds) {
          uint number = get_global_id(0);
          for (uint i = 0; i < rounds; i++)
            for (uint j = 0; j < 3; j++) {
              number = number * 10 + j;
              barrier(CLK_LOCAL_MEM_FENCE);
            }
          out[get_global_id(0)] = number;
        }
    """
    script = ["break 6 if i == 1 && j == 2", "continue", ("across number", "(1,0,0)  101201")]
    expect(kcheck, ["--checks=none", kcheck.write(source)], script)


def test_a_late_group_of_a_launch_so_large_that_proofs_replace_its_checks(kcheck):
    source = """
        // kcheck-launch: k global=65536 local=4 in=[69536]:iota out=[65536]
        kernel void k(global const int *in, global int *out) {
          int i = get_global_id(0), sum = 0;
          for (int j = 0; j < 4000; j++)
            sum += in[i + j];
          out[i] = sum;
        }
    """
    total = sum(range(60001, 64001))
    script = [("p i", 60001), ("p out[i]", 0), "continue", ("p out[i]", total), ("p in[i]", 60001)]
    expect(kcheck, [f"--when=6:sum == {total}", kcheck.write(source)], script)


def test_findings_are_stops(kcheck):
    source = """
        // kcheck-launch: k global=12 local=4 out=[10]
        kernel void k(global int *out) {
          local int shared;
          int i = get_global_id(0);
          out[i] = i;
          if (i == 8)
            shared = 1;
          if (i == 9)
            shared = 2;
        }
    """
    commands = ["p i", "info findings", "item 9", "start", "c", "finding 2", "finding 2"]
    opening, i, findings, _, _, race, *sides = converse(kcheck, [kcheck.write(source)], commands)
    assert "Work-group (2,0,0), chosen for its finding" in opening
    assert "Finding 1: error: write" in opening
    assert i in ("$1 = 10", "$1 = 11")
    assert "[out-of-bounds]; 2 work-items here" in findings
    assert "[data-race]" in race and race.endswith("shared = 2;")
    assert {side.split()[-1] for side in sides} == {"1;", "2;"}


def test_what_a_cut_recording_lacks_is_unknown(kcheck):
    source = """
        // kcheck-launch: k global=2 local=2 out=[2]
        kernel void k(global int *out) {
          int i = get_global_id(0), sum = 0;
          for (int j = 0; j < i * 100000; j++)
            sum += 1;
          out[i] = sum + 1;
          assert(i == 0);
        }
    """
    script = [
        ("p sum > 100 && sum - j < 2", 1),
        ("continue", "The recording of work-item (1,0,0) was cut here; --trace-buffer"),
        "item 0",
        ("next 9", "Work-item (0,0,0) has ended"),
        ("p *out@2", "{1, <unknown>}"),
        ("who out[1]", "a later write may be missing"),
    ]
    opening = expect(kcheck, ["--trace-buffer=256K", kcheck.write(source)], script)
    assert "The recording was cut short for 1 of its 2 work-items" in opening
    assert "Finding 1, which came after the recording was cut here: error: assertion" in opening


def test_work_items_stay_in_step_after_a_divergent_barrier(kcheck):
    source = """
        // kcheck-launch: k global=4 local=4 tile=[4]
        kernel void k(local int *tile) {
          int lid = get_local_id(0);
          if (lid < 2)
            for (int round = 0; round < 2; round++)
              barrier(CLK_LOCAL_MEM_FENCE);
          tile[lid] = lid + 1;
          barrier(CLK_LOCAL_MEM_FENCE);
          lid = 0;
        }
    """
    script = [
        ("info items", "(0,0,0) to (1,0,0)  in k at kernel.cl:6"),
        ("item 3", "Work-item (3,0,0) misses kernel.cl:6, and was last at kernel.cl:4"),
        "until 9",
        ("p *tile@4", "{1, 2, 3, 4}"),
        ("across tile[0]", "(0,0,0) to (3,0,0)  1"),
    ]
    assert "[barrier-divergence]" in expect(kcheck, [kcheck.write(source)], script)


def test_an_error_after_a_warning_with_builtins_and_redefined_macros(kcheck):
    source = """
        // kcheck-launch: k global=2 local=2 a=[4] b=&a
        #define N 3
        #define ONCE 1
        #undef ONCE
        #define ONCE 2
        typedef struct { char tag; int2 at; } Mark;
        kernel void k(global int *a, global int *b) {
          int n = N, copy = 1, sum = 0, zeros[2] = {7, 7};
        #undef N
        #define N 5
          Mark mark = {ONCE};
          a[0] = 4;
          __builtin_memcpy(&copy, &n, sizeof n);
          __builtin_memset(zeros, 0, 4);
          int overflows = __builtin_add_overflow(n, N, &sum);
          b[sum] = overflows;
        }
        #undef ONCE
    """
    script = [
        ("p (int4)(copy, sum, overflows, ONCE)", "(3, 8, 0, 2)"),
        ("p zeros", "{0, 7}"),
        ("p N", "defines `N` both as `5` and as `3`"),
        ("p &b[3] - a", 3),
        ("ptype &mark", "Mark has 16 bytes:\n  at 0    char tag\n  at 8    int2 at"),
    ]
    opening = expect(kcheck, [kcheck.write(source)], script)
    assert opening.endswith("b[sum] = overflows;")
