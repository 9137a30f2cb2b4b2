"""A kernel moves to a tuned form of its checks once it proves heavy. Nothing else may change."""

import json

APPLICATION = """
    import json, pathlib, pyopencl.cltypes
    kernel = build('''
        kernel void add(global uint *out, local uint *tile, uint2 step, uint rounds) {
            uint sum = tile[get_local_id(0)] = step.x;
            #pragma unroll 2
            for (uint i = 0; i < rounds; i++) sum = sum * 3 + step.y;
            out[get_global_id(0) % 65536] += sum;
        }''').add
    out = np.zeros(65536, np.uint32)
    buffer = buffer_of(out)
    kernel.set_args(buffer, cl.LocalMemory(64), cl.cltypes.make_uint2(5, 1), np.uint32(1))
    builds = []
    for items, rounds in json.loads(sys.argv[1]):
        kernel.set_arg(3, np.uint32(rounds))
        cl.enqueue_nd_range_kernel(queue, kernel, (items,), (16,)).wait()
        builds.append(len(list(pathlib.Path("driver").rglob("program.bc"))))
    cl.enqueue_copy(queue, out, buffer)
    print(json.dumps({"last": int(out[-1]), "builds": builds}))
"""


def launch(kcheck, *launches):
    kcheck.on("pocl").environment["POCL_CACHE_DIR"] = f"{kcheck.folder}/driver"
    outcome = kcheck.run([*kcheck.application(APPLICATION), json.dumps(launches)], "--no-proofs")
    assert not outcome.report["unchecked"], outcome.stderr
    return outcome, json.loads(outcome.stdout)


def test_large_launch_keeps_the_arguments_and_the_checks(kcheck):
    outcome, result = launch(kcheck, (16, 1), (65536, 1), (65536 + 16, 0))
    assert result["last"] == 16 + 5
    assert [(f["kind"], f["launch"]) for f in outcome.findings] == [("data-race", 3)]
    small, large, again = result["builds"]
    assert small + 1 == large == again
    # PoCL parsed kcheck's excerpt of its header at the first try: no build failed.
    assert "generated" not in outcome.stderr


def test_long_launch_of_few_work_items_is_heavy_too(kcheck):
    outcome, result = launch(kcheck, (4096, 300_000), (16, 0), (16, 0))
    assert outcome.kinds == []
    assert result["builds"][-1] == result["builds"][0] + 1
