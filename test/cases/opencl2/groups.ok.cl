// Work-group and sub-group functions, and half, in a range whose last group is smaller.
// kcheck-options: -cl-std=CL2.0
// kcheck-launch: scan global=75 local=32 out=[75] lanes=[75] in=[75]:iota halves=[75]:iota
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void scan(global int4 *out, global int4 *lanes, global const int *in, global half *halves)
{
    local int tile[32];
    size_t i = get_global_id(0), l = get_local_id(0);
    tile[l] = work_group_scan_inclusive_add(in[i]);
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = (int4)(tile[get_local_size(0) - 1 - l], work_group_broadcast(in[i], 1),
                    work_group_any(in[i] == 70), get_enqueued_local_size(0));
    for (int round = 0; work_group_reduce_max(in[i]) > 20 * round; round++)
        out[i].w += round;
    lanes[i] = (int4)(sub_group_reduce_add(in[i]), sub_group_broadcast(in[i], 0),
                      get_sub_group_local_id(), get_max_sub_group_size());
    half2 pair = (half2)(halves[i], 0.5h);
    halves[i] += pair.x * pair.y;
}
