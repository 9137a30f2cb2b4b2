// Thousands of groups use local memory one after another, each for a different number of barriers.
// kcheck-launch: rotate_by_group global=32000 local=8 out=[32000]
kernel void rotate_by_group(global int *out)
{
    local int ring[8];
    int lid = get_local_id(0), v = get_global_id(0);
    for (uint turn = 0; turn < get_group_id(0) % 3; turn++) {
        ring[lid] = v;
        barrier(CLK_LOCAL_MEM_FENCE);
        v = ring[(lid + 1) % 8];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    ring[(lid + get_group_id(0)) % 8] = v;
    out[get_global_id(0)] = ring[(lid + get_group_id(0)) % 8];
}
