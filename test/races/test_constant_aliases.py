"""A buffer that an application passes as both `constant` and `global`."""

SCRIPT = '''
    program = build("""
        kernel void apart(constant int *in, global int *out) {
            out[get_global_id(0)] = in[get_global_id(0) ^ 1];
        }
        kernel void shifted(constant int *in, global int *out) {
            out[get_global_id(0)] = in[get_global_id(0)];
        }
        kernel void written(constant int *in, global int *out) {
            out[get_global_id(0)] = 1;
            if (in[get_global_id(0)] == 2) out[get_global_id(0)] = 3;
        }""")
    flags = cl.mem_flags.READ_WRITE
    whole = cl.Buffer(context, flags | cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ones(2048, np.int32))
    low, middle, high = (whole.get_sub_region(start, 4096) for start in (0, 1024, 4096))
    fresh = cl.Buffer(context, flags, 4096)
    program.apart(queue, (1024,), (64,), low, high)
    shifted = program.shifted
    shifted(queue, (1024,), (64,), low, high)  # Its proof must not stand for the next launch.
    shifted(queue, (1024,), (64,), low, middle)
    program.written(queue, (1024,), (64,), fresh, fresh)
    queue.finish()
'''


def test_only_bytes_that_overlap_race(kcheck):
    outcome = kcheck.run(kcheck.application(SCRIPT))
    found = [(each["kind"], each["kernel"], each["space"]) for each in outcome.findings]
    assert found == [("data-race", "shifted", "global")], outcome.stderr
    assert "their arguments overlap" in outcome.stderr
