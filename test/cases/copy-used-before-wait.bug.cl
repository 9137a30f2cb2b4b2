// A barrier is no wait: the tile is read, and a source rewritten, while their copies are running.
// kcheck-launch: read_early global=16 local=8 in=[16]:iota out=[16]
// kcheck-launch: write_early global=16 local=8 out=[16]
// kcheck-launch: copy_early global=16 local=8 in=[16]:iota out=[16]
kernel void read_early(global const int *in, global int *out)
{
    local int tile[8];
    event_t done = async_work_group_copy(tile, in + 8 * get_group_id(0), 8, 0); // expect: data-race
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = tile[7 - get_local_id(0)]; // expect: data-race
    wait_group_events(1, &done);
}

kernel void write_early(global int *out)
{
    local int tile[8];
    tile[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t done = async_work_group_copy(out + 8 * get_group_id(0), tile, 8, 0); // expect: data-race
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[get_local_id(0)] = 2; // expect: data-race
    wait_group_events(1, &done);
}

kernel void copy_early(global const int *in, global int *out)
{
    local int tile[8];
    event_t done = async_work_group_copy(tile, in + 8 * get_group_id(0), 8, 0); // expect: data-race
    done = async_work_group_copy(out + 8 * get_group_id(0), tile, 8, done); // expect: data-race
    wait_group_events(1, &done);
}
