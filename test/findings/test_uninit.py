APPLICATION = """
    kernel = build('''
        kernel void use(global int *out, global const int *stale, global const int *late) {
            *out += *stale & 0;
            *out += ++out[1] > 150 ? late[1] & 0 : 0;
            *out += late[0] & 0;
        }''').use
    out = buffer_of(np.zeros(2, np.int32))
    stale, late = (empty_buffer(8) for _ in range(2))
    kernel.set_args(out, stale, late)
    for _ in range(160):
        cl.enqueue_nd_range_kernel(queue, kernel, (1,), None).wait()
"""


def test_repeated_reads_stop_counting_only_when_no_other_is_left_to_find(kcheck):
    outcome = kcheck.run(kcheck.application(APPLICATION))
    counts = {each["locations"][0]["line"]: each["count"] for each in outcome.findings}
    assert counts == {3: 100, 4: 10, 5: 160}, outcome.stderr
