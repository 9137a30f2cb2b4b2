"""`kcheck FILE`: what reaches the device, and what comes back."""

import signal

import numpy as np

IDLE = "kernel void idle(global float *a, global uchar *b, global int3 *c, global half *d) {}"

ENDLESS = """
    // kcheck-launch: spill global=5 out=[4]
    // kcheck-launch: spin global=1 flag=[1]
    kernel void spill(global int *out) { out[get_global_id(0)] = 1; printf("spilt\\n"); }
    kernel void spin(volatile global int *flag) { while (*flag == 0) {} }
"""


def split_mix(count):
    z = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((z ^ (z >> np.uint64(31))) >> np.uint64(40)) / 2**24


def saved_buffers(kcheck, line):
    dumps = [f"--dump={name}={name}.out.npy" for name in "abcd"]
    outcome = kcheck.check(IDLE, "--launch", line, *dumps)
    assert outcome.status == 0, outcome.stderr
    return [np.load(kcheck.folder / f"{name}.out.npy") for name in "abcd"]


def test_fills_agree_with_numpy(kcheck):
    line = "idle global=1 d=[9]:rand(3) c=[2]:rand(-1000) b=[300]:iota(1.5) a=[5]:rand"
    a, b, c, d = saved_buffers(kcheck, line)
    stream = split_mix(22)
    assert a.tobytes() == stream[:5].astype(np.float32).tobytes()
    assert b.tolist() == [int(i * 1.5) % 256 for i in range(300)]
    assert c.tolist() == (stream[5:13] * -1000).astype(np.int32).reshape(2, 4).tolist()
    assert d.tobytes() == (stream[13:] * 3).astype(np.float16).tobytes()


def test_files_are_read_and_converted(kcheck):
    np.save(kcheck.folder / "my a.npy", np.array([[0.1, 2], [3, 4]]))
    (kcheck.folder / "b.bin").write_bytes(b"\x01\x02\xff")
    np.save(kcheck.folder / "c.npy", np.array([[1, 2, 3], [4, 5, -6]], dtype=">i8"))
    a, b, c, d = saved_buffers(kcheck, 'idle global=1 a=@"my a.npy" b=@b.bin c=@c.npy d={1.5}')
    assert a.tolist() == [np.float32(0.1), 2, 3, 4]
    assert b.tolist() == [1, 2, 255]
    assert c.tolist() == [[1, 2, 3, 0], [4, 5, -6, 0]]
    assert d.tolist() == [1.5]


def test_structs_vectors_and_shared_buffers_reach_the_kernel(kcheck):
    outcome = kcheck.check(
        """
        // kcheck-launch: put global=1 out=[1] v=2 p={tag=7, at={1,2,3}, inner={{4,5}, 0.5}}
        // kcheck-launch: get global = 2 global-offset = 1 from = &out sums = { 9, 9, 9 } // last
        typedef struct { char tag; float3 at; struct { short ends[2]; double w; } inner; } Point;
        kernel void put(global Point *out, Point p, float3 v) { p.at *= v; *out = p; }
        kernel void get(global const Point *from, global int *sums) {
            sums[get_global_id(0)] = from->inner.ends[get_global_id(0) - 1];
        }
        """,
        *("--dump", "out", "--dump", "s*"),
    )
    assert outcome.stdout.splitlines() == [
        "out (1 × Point) after put:",
        "  [0] {tag=7,at={2,4,6},inner={ends={4,5},w=0.5}}",
        "sums (3 × int) after get:",
        "  [0] 9 4 5",
    ]


def test_images_and_samplers(kcheck):
    outcome = kcheck.check(
        """
        // kcheck-launch: shift global=3,2 from=image(3,2,r,float):iota to=image(3,2,rgba,uchar) \
            how=sampler(clamp_to_edge)
        kernel void shift(read_only image2d_t from, write_only image2d_t to, sampler_t how) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imageui(to, at, (uint4)read_imagef(from, how, at + (int2)(1, 0)).x);
        }
        """,
        "--dump=to=to.npy",
    )
    assert outcome.status == 0, outcome.stderr
    assert np.load(kcheck.folder / "to.npy")[:, :, 3].tolist() == [[1, 2, 2], [4, 5, 5]]


def test_odd_folders_line_endings_and_options(kcheck):
    folder = kcheck.folder / 'my "odd" kernel\'s'
    (folder / "more").mkdir(parents=True)
    (folder / "near.h").write_text("#define NEAR 1\n")
    (folder / "more" / "far.h").write_text("void put(global int *p) { p[NEAR + A + B] = 0; }\n")
    kcheck.write("#error the wrong header\n", "near.h")
    path = kcheck.write(
        b"\xef\xbb\xbf// kcheck-options: -D A=2 -Imore\r\n// caf\xe9\r\n"
        b"\t//kcheck-launch:\tk global=1 p=[7] \r\n"
        b'#include "near.h"\r\n#include "far.h"\r\nkernel void k(global int *p) { put(p); }',
        f"{folder.name}/a b.cl",
    )
    outcome = kcheck("--json", "report.json", "-DB=(2 * 2)", "-cl-std=CL1.2", path)
    assert outcome.status == 1 and "p[7]" in outcome.findings[0]["message"]
    assert outcome.findings[0]["locations"][0]["file"] == f"{folder.name}/more/far.h"
    assert f"{path}:6:" in outcome.stderr


def test_several_files_end_in_one_report(kcheck):
    spill = "// kcheck-launch: k global=5 p=[4]\nkernel void k(global int *p) { p[4] = 1; }"
    names = [kcheck.write(spill, "a.cl"), kcheck.write("}", "b.cl"), kcheck.write(spill, "c.cl")]
    outcome = kcheck("--json", "report.json", *names)
    assert outcome.status == 2
    assert [f["locations"][0]["file"] for f in outcome.findings] == ["a.cl", "c.cl"]
    assert "'b.cl' does not compile" in outcome.report["failures"][0]["message"]
    assert "2 errors in 2 launches" in outcome.stderr.splitlines()[-1]


def test_a_timeout_keeps_what_was_found_before(kcheck):
    outcome = kcheck.check(ENDLESS, "--loop-cap", "0", "--timeout", "1")
    assert (outcome.status, outcome.kinds) == (1, ["out-of-bounds", "timeout"])
    assert outcome.findings[1]["locations"][0]["line"] == 4
    assert outcome.stdout == "spilt\n" * 5


def test_the_cap_comes_before_the_timeout(kcheck):
    assert kcheck.check(ENDLESS).kinds == ["out-of-bounds", "loop-cap"]


def test_an_interrupt_still_reports(kcheck):
    options = ["--loop-cap=0", "--timeout=0", "--json=saved.json", kcheck.write(ENDLESS)]
    with kcheck.start(*options) as command:
        assert "[out-of-bounds]" in command.stderr.readline()
        command.terminate()
        assert "interrupted while" in command.stderr.read()
    assert command.returncode == 128 + signal.SIGTERM
    assert "out-of-bounds" in (kcheck.folder / "saved.json").read_text()


def test_variables_stand_in_for_options(kcheck):
    kcheck.environment |= {
        "KCHECK_LAUNCH": "k global=1 n=1; k global=1 n=2",
        "KCHECK_BUILD_OPTIONS": "-D TEN=10",
        "KCHECK_COLOR": "always",
    }
    source = 'kernel void k(int n) { printf("%d\\n", n * TEN); }'
    outcome = kcheck.check(source)
    assert outcome.stdout == "10\n20\n" and "\033[" in outcome.stderr
    outcome = kcheck.check(source, "--launch", "k global=1 n=3", "--color", "never")
    assert outcome.stdout == "30\n" and "\033[" not in outcome.stderr


def test_instrument_needs_no_device_but_can_ask_one(kcheck):
    name = kcheck.write("#ifdef POCL_DEVICE_ADDRESS_BITS\nkernel void on_pocl(void) {}\n#endif\n")
    assert "on_pocl" in kcheck("instrument", name, "-o", "-", "--device", "pocl").stdout
    kcheck.environment["OCL_ICD_VENDORS"] = str(kcheck.folder)
    assert kcheck("instrument", name, "-o", "out.cl").status == 0
    checked = (kcheck.folder / "out.cl").read_text()
    assert "Rewritten by kcheck" in checked and "on_pocl" not in checked


def test_devices_says_what_can_be_checked(kcheck):
    outcome = kcheck("devices")
    assert outcome.status == 0
    assert "(default)" in outcome.stdout and "checks: bounds, loops, races" in outcome.stdout


def test_kernel_named_like_a_builtin_is_launched(kcheck):
    source = """
        // kcheck-launch: mix global=5 out=[4]
        kernel void mix(global int *out) { out[get_global_id(0)] = 1; }
    """
    assert kcheck.check(source).kinds == ["out-of-bounds"]
