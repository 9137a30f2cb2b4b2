IMAGES = """
    // kcheck-launch: flat global=6,4 from=image(5,4) to=image(6,3)
    // kcheck-launch: others global=4 line=image(3) layers=image(4,2) volume=image(4,1,2) out=[4]
    kernel void flat(read_only image2d_t from, write_only image2d_t to)
    {
        const sampler_t clamped = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        float4 v = read_imagef(from, clamped, at + 9);
        v += read_imagef(from, at);
        write_imagef(to, at, v);
    }

    kernel void others(read_only image1d_t line, read_only image1d_array_t layers,
                       read_only image3d_t volume, global float4 *out)
    {
        int i = get_global_id(0);
        out[i] = read_imagef(line, i);
        out[i] += read_imagef(layers, (int2)(i, i / 2));
        out[i] += read_imagef(layers, (int2)(0, i));
        out[i] += read_imagef(volume, (int4)(i, 0, 1, 99));
        out[i] += read_imagef(volume, (int4)(i, 0, i - 1, 0));
    }
"""


def test_image_coordinates_without_a_sampler_are_checked(kcheck):
    outcome = kcheck.check(IMAGES)
    assert set(outcome.kinds) == {"out-of-bounds"}, outcome.stderr
    counts = {each["locations"][0]["line"]: each["count"] for each in outcome.findings}
    assert counts == {8: 4, 9: 6, 16: 1, 18: 2, 20: 2}
    assert "pixel (3), which is outside the image `line` (3 pixels)" in outcome.stderr
    assert "outside the image `to` (6 × 3 pixels)" in outcome.stderr


ACCESS_MODES = """
    program = build('''
        kernel void touch(global int *in, global int *out) {
            out[0] = in[0];
            in[1] = 7;
            out[1] += 2;
        }''')
    values = np.array([3, 4], np.int32)
    source, target = (cl.Buffer(context, flags | cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
                      for flags in (cl.mem_flags.READ_ONLY, cl.mem_flags.WRITE_ONLY))
    program.touch(queue, (1,), None, source, target)
    for buffer in (source, target):
        cl.enqueue_copy(queue, values, buffer)
        print(*values)
"""


def test_access_against_a_buffers_flags_is_reported_and_goes_ahead(kcheck):
    outcome = kcheck.run(kcheck.application(ACCESS_MODES))
    assert outcome.kinds == ["access-mode", "access-mode"], outcome.stderr
    assert (
        "write to `in[1]`, although the host made the buffer with CL_MEM_READ_ONLY"
        in outcome.stderr
    )
    assert outcome.findings[1]["message"].startswith("update of `out[1]`")
    assert "CL_MEM_WRITE_ONLY" in outcome.findings[1]["message"]
    assert outcome.stdout.splitlines() == ["3 7", "3 6"]
