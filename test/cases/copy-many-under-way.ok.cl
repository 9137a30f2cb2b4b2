// Tiles fetched row by row, with one event or with one each; events that pass through helpers;
// work on the gaps of a strided copy while it runs; and copies that only some groups make.
// kcheck-launch: rows global=8 local=8 in=[1600]:iota out=[8]
// kcheck-launch: by_helper global=8 local=8 in=[32]:iota out=[8]
// kcheck-launch: between global=8 local=8 out=[16]
// kcheck-launch: some_groups global=16 local=8 in=[16]:iota out=[8]
kernel void rows(global const int *in, global int *out)
{
    local int one[40][9], other[40][8];
    event_t all = 0, each[40];
    for (int y = 0; y < 40; y++) {
        all = async_work_group_copy(one[y], in + 40 * y, 8, all);
        each[y] = async_work_group_copy(other[y], in + 40 * y + 8, 8, 0);
    }
    int lid = get_local_id(0);
    one[lid][8] = lid;
    wait_group_events(1, &all);
    int sum = one[39][lid] + one[lid][8];
    wait_group_events(40, each);
    out[lid] = sum + other[39][lid];
}

event_t fetch(local int *tile, global const int *from) { return async_work_group_copy(tile, from, 8, 0); }
void finish(event_t event) { wait_group_events(1, &event); }

kernel void by_helper(global const int *in, global int *out)
{
    local int tile[2][8];
    int sum = 0;
    event_t current = fetch(tile[0], in);
    for (int t = 0; t < 4; t++) {
        finish(current);
        if (t < 3)
            current = fetch(tile[~t & 1], in + 8 * (t + 1));
        sum += tile[t & 1][7 - get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_local_id(0)] = sum;
}

kernel void between(global int *out)
{
    local int tile[8];
    int lid = get_local_id(0);
    tile[lid] = lid;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t done[] = {async_work_group_strided_copy(out, tile, 8, 2, 0)};
    out[2 * lid + 1] = tile[7 - lid];
    wait_group_events(1, done);
}

kernel void some_groups(global const int *in, global int *out)
{
    local int one[8], other[8];
    int lid = get_local_id(0);
    if (in[get_global_id(0)] >= 8) {
        event_t first = async_work_group_copy(one, in, 8, 0), second = async_work_group_copy(other, in, 8, 0);
        wait_group_events(1, &first);
        int sum = one[lid];
        wait_group_events(1, &second);
        out[lid] = sum + other[7 - lid];
    }
}
