// Each kernel keeps part of a group from a barrier in another way.
// kcheck-launch: both_arms global=8 local=8 out=[8]
// kcheck-launch: trips global=8 local=8 out=[8] n=12
// kcheck-launch: skipped_round global=8 local=8 out=[8]
// kcheck-launch: in_helper global=8 local=8 out=[8]
// kcheck-launch: jumped global=8,2 local=4,2 out=[8]
// kcheck-launch: jumped_back global=8 local=8 out=[8]
// kcheck-launch: copies global=8 local=8 in=[16] tile=[8]
kernel void both_arms(global int *out)
{
    if (get_local_id(0) < 4) {
        out[get_local_id(0)] = 1;
        barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
    } else {
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

kernel void trips(global int *out, int n)
{
    for (int i = get_local_id(0); i < n; i += get_local_size(0)) {
        out[get_local_id(0)] += i;
        barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
    }
}

kernel void skipped_round(global int *out)
{
    for (int r = 0; r < 4; r++) {
        switch (get_local_id(0) + r) {
        case 10:
            continue;
        }
        barrier(CLK_GLOBAL_MEM_FENCE); // expect: barrier-divergence
        out[get_local_id(0)]++;
    }
}

int wait_for_all(void)
{
    barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
    return 1;
}

kernel void in_helper(global int *out)
{
    out[get_local_id(0)] = get_local_id(0) > 0 && wait_for_all();
}

kernel void jumped(global int *out)
{
    if (get_local_id(1) == 1)
        goto end;
    barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
    out[get_global_id(0)] = 1;
end:;
}

kernel void jumped_back(global int *out)
{
    int rounds = 0;
again:
    barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
    if (get_local_id(0) == 1)
        return;
    out[get_local_id(0)]++;
    if (++rounds < 3)
        goto again;
}

kernel void copies(global const int *in, local int *tile)
{
    event_t done = async_work_group_copy(tile, in + get_local_id(0), 8, 0); // expect: barrier-divergence
    wait_group_events(1, &done);
}
