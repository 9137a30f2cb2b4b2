// The second event takes the place of the first, so nothing waits for the first copy.
// kcheck-launch: twice global=16 local=8 a=[16] b=[16]
kernel void twice(global int *a, global int *b)
{
    local int tile[8];
    tile[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    int at = 8 * get_group_id(0);
    event_t done = async_work_group_copy(a + at, tile, 8, 0); // expect: barrier-divergence
    done = async_work_group_copy(b + at, tile, 8, 0);
    wait_group_events(1, &done);
}
