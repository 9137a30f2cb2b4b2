// Only the first work-item asks for the group's copy.
// kcheck-launch: fetch global=8 local=8 in=[8]:iota out=[8]
kernel void fetch(global const int *in, global int *out)
{
    local int tile[8];
    if (get_local_id(0) == 0) {
        event_t done = async_work_group_copy(tile, in, 8, 0); // expect: barrier-divergence
        wait_group_events(1, &done);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = tile[get_local_id(0)];
}
