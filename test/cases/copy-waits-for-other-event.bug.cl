// Double buffering that waits for the tile it has just asked for, and not for the one it reads.
// kcheck-launch: sums global=8 local=8 in=[32]:iota out=[8] tiles=4
kernel void sums(global const int *in, global int *out, int tiles)
{
    local int tile[2][8];
    event_t fetched[2];
    int lid = get_local_id(0), sum = 0;
    fetched[0] = async_work_group_copy(tile[0], in, 8, 0); // expect: data-race
    fetched[1] = async_work_group_copy(tile[1], in + 8, 8, 0);
    wait_group_events(1, &fetched[tiles & 1 ^ 1]);
    sum += tile[0][7 - lid]; // expect: data-race
    wait_group_events(1, &fetched[tiles & 1]);
    out[lid] = sum + tile[1][lid];
}
