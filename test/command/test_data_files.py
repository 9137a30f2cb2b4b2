"""What `@FILE` gives a kernel: the numbers that the file holds, or a refusal that says why."""

import io

import numpy as np
import pytest

SOURCE = """
    typedef struct { char id; float mass; } body;
    typedef struct { float3 at; float w; } point;
    kernel void ints(global int *p) {}
    kernel void longs(global long *p) {}
    kernel void shorts(global short *p) {}
    kernel void floats(global float *p) {}
    kernel void bytes(global uchar *p) {}
    kernel void triples(global float3 *p) {}
    kernel void bodies(global body *p) {}
    kernel void points(global point *p) {}
"""
BODY = "{id=7,mass=1.5}"
POINT = "{at={1,2,3},w=4}"


def saved(values, dtype=None, save=np.save):
    file = io.BytesIO()
    save(file, np.array(values, dtype))
    return file.getvalue()


LANES = [((f"s{index}", name), "<f4") for index, name in enumerate("xyzw")]
READ = [
    ("ints", "a.csv", b"\xef\xbb\xbf# id\r\n1, 2\r\n\r\n-3,4\r\n", "1 2 -3 4"),
    ("ints", "a.dat", saved([1, 20], save=np.savetxt), "1 20"),
    ("ints", "a.json", b"[[1, 2],\n [3, 4]]", "1 2 3 4"),
    ("ints", "A.NPY", saved([1, 2], ">i8"), "1 2"),
    ("ints", "a.bin", saved([5]), "5"),
    ("ints", "b.bin", b"AAAA", str(0x41414141)),
    ("ints", "a.raw", b"0\n1\n", str(0x0A310A30)),
    ("ints", "hex.dat", b"0x1 0x2\n", "1 2"),
    ("floats", "inf.dat", b"-inf inf", "-inf inf"),
    ("ints", "digits.bin", b"1234", str(0x34333231)),
    ("shorts", "small.dat", np.array([49, 50, 100, 10], "<i2").tobytes(), "49 50 100 10"),
    ("longs", "big.txt", b"9007199254740993 1e18 -0.0 1.50e1", f"9007199254740993 {10**18} 0 15"),
    ("bytes", "a.txt", b"No. 1", "78 111 46 32 49"),
    ("bytes", "b.csv", b"1;255", "1 255"),
    ("triples", "a.tsv", b"1\t2\t3.5\n", "{1,2,3.5}"),
    ("bodies", "c.csv", b"7,1.5\n", BODY),
    ("bodies", "packed.npy", saved([(7, 1.5)], [("id", "i1"), ("mass", ">f4")]), BODY),
    ("bodies", "aligned.npy", saved([(7, 1.5)], np.dtype("i1,>f4", align=True)), BODY),
    ("bodies", "swapped.npy", saved([(1.5, 7)], [("mass", "f4"), ("id", "i4")]), BODY),
    ("bodies", "wide.npy", saved([(7, 1.5)], "i8,f8"), BODY),
    ("bodies", "padded.npy", saved([(7, [9, 9, 9], 1.5)], "i1,3u1,f4"), BODY),
    ("bodies", "dumped.npy", saved([[7, 0, 0, 0, 0, 0, 0xC0, 0x3F]], "u1"), BODY),
    ("points", "nested.npy", saved([((1, 2, 3, 0), 4)], [("at", LANES), ("w", "f4")]), POINT),
    ("points", "rows.npy", saved([[1, 2, 3, 4]], ">f8"), POINT),
]


def test_numbers_arrive_as_the_file_has_them(kcheck):
    lines = [
        f"--launch={kernel} global=1 p=@{kcheck.write(data, name)}"
        for kernel, name, data, _ in READ
    ]
    outcome = kcheck.check(SOURCE, "--dump=p", *lines)
    shown = [line.removeprefix("  [0] ") for line in outcome.stdout.splitlines()[1::2]]
    assert shown == [values for *_, values in READ], outcome.stderr


@pytest.mark.parametrize(
    ("kernel", "name", "data", "message"),
    [
        ("ints", "a.csv", b"count\n1\n", "at line 1, 'count' is not a whole number"),
        ("ints", "a.txt", b"1\n2.5\n", "at line 2, 2.5 does not fit int"),
        ("ints", "a.csv", b"1,,2\n", "a value is missing"),
        ("ints", "a.csv", b"1,2\n3,\n", "at line 2, a value is missing"),
        ("ints", "a.csv", b"1,2\n#DIV/0!,4\n", "at line 2, '#DIV/0!'"),
        ("triples", "a.csv", b"1,5;2,5;3\n", "write decimal points"),
        ("triples", "a.csv", b"1\n2\n3\n4\n", "give one to a line"),
        ("ints", "a.txt", "1\n2\n3".encode("utf-16"), "UTF-16"),
        ("ints", "a.dat", "1 2\n".encode("utf-16-le"), "UTF-16"),
        ("ints", "a.dat", "1 2\n".encode("utf-16-be"), "UTF-16"),
        ("ints", "a.dat", "вес\n1\n2".encode("utf-16"), "UTF-16"),
        ("ints", "a.dat", b"v\n1\n2\n3\n", "'v' is not a whole number"),
        ("ints", "a.dat", "вес\n1\n2\n3".encode(), "is text, and at line 1"),
        ("ints", "a.dat", b"n/a\n", "is text, and at line 1"),
        ("ints", "a.dat", b"1234", "name it .csv"),
        ("longs", "a.txt", b"9007199254740993.0\n", "would be rounded"),
        ("ints", "a.txt", b"1.00000000000000000001\n", "would be rounded"),
        ("ints", "a.bin", b"0\n1\n", "name it .csv"),
        ("bytes", "a.txt", b"0 1 2\n", "name it .csv"),
        ("bytes", "a.npz", saved([1], save=np.savez), "save one array as .npy"),
        ("bodies", "a.npy", saved([(1, 2)], [("mass", "i1"), ("x", "f4")]), "do not match body"),
        ("bodies", "a.npy", saved([(300, 1)], "i4,f4"), "300 in `f0` of record 0"),
        ("bodies", "a.npy", saved([[7, 1.5]], "f4"), "differ in type"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_doubtful_files_are_refused(kcheck, kernel, name, data, message):
    outcome = kcheck.check(SOURCE, f"--launch={kernel} global=1 p=@{kcheck.write(data, name)}")
    assert outcome.status == 2 and f"'{name}' " in outcome.stderr and message in outcome.stderr
