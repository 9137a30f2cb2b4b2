"""Buffers over host memory, and shared virtual memory, at any address."""

APPLICATION = """
    program = build('''
        kernel void whole(global float4 *p) { p[get_global_id(0)] *= 2; }
        kernel void lanes(global float4 *p) { ((global float *)p)[get_global_id(0)] *= 2; }
        kernel void loaded(global float *p) {
            vstore4(2 * vload4(get_global_id(0), p), get_global_id(0), p);
        }
        kernel void cast(global float *p) { ((global float4 *)p)[get_global_id(0)] *= 2; }
        kernel void peeled(global float *p) { ((global float4 *)(p + 3))[get_global_id(0)] *= 2; }
    ''')

    def over_host(skew):
        room = np.ones(256, np.float32)
        values = room[-room.ctypes.data % 128 // 4 + skew:][:128]
        return cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=values), values

    def launch(name, argument, values):
        cl.Kernel(program, name)(queue, (8,), (4,), argument).wait()
        print(int(values.sum()) - len(values), end=" ")
"""


def run(kcheck, launches):
    # PoCL works on the host's memory in place.
    outcome = kcheck.on("pocl").run(kcheck.application(APPLICATION, launches))
    assert not outcome.report["unchecked"], outcome.stderr
    return outcome


def test_accesses_that_are_aligned_in_fact_go_ahead(kcheck):
    launches = """
    for name, skew in ("whole", 4), ("lanes", 1), ("loaded", 1), ("peeled", 1):
        launch(name, *over_host(skew))
    """
    outcome = run(kcheck, launches)
    assert (outcome.stdout, outcome.kinds) == ("32 8 32 32 ", []), outcome.stderr


def test_no_proof_assumes_an_alignment_that_the_memory_lacks(kcheck):
    launches = """
    launch("whole", *over_host(0))
    launch("whole", *over_host(1))
    parent, values = over_host(2)
    launch("cast", parent.get_sub_region(128, 256), values)
    shared = cl.fsvm_empty(context, 64, np.float32)
    shared.fill(1)
    launch("whole", cl.SVM(shared[3:]), shared)
    """
    outcome = run(kcheck, launches)
    assert outcome.stdout == "32 0 0 0 "
    found = [(finding["kind"], finding["launch"]) for finding in outcome.findings]
    assert found == [("misaligned", 2), ("misaligned", 3)], outcome.stderr
    assert "starts 4 bytes past a multiple of the 16 bytes" in outcome.findings[0]["message"]
