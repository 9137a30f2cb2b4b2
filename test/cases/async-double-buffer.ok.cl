// Fetches the next tile while it sums the current one, with the events in an array.
// kcheck-options: -cl-opt-disable
// kcheck-launch: sums global=1024 local=1024 in=[4096]:iota out=[1024] tiles=4
kernel void sums(global const int *in, global int *out, int tiles)
{
    local int tile[2][1024];
    event_t fetched[2];
    int lid = get_local_id(0), sum = 0;
    fetched[0] = async_work_group_copy(tile[0], in, 1024, 0);
    for (int t = 0; t < tiles; t++) {
        if (t + 1 < tiles)
            fetched[~t & 1] = async_work_group_copy(tile[~t & 1], in + 1024 * (t + 1), 1024, 0);
        event_t current = fetched[t & 1];
        wait_group_events(1, &current);
        sum += tile[t & 1][1023 - lid];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[lid] = sum;
}
