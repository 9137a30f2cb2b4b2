// Every kind of statement round a barrier, steered by values that only look as if they could differ.
// kcheck-launch: branches global=16 local=8 data=[16]:iota
// kcheck-launch: loops global=16 local=8 data=[16]:iota(3)
// kcheck-launch: jumps global=16 local=8 data=[16]:iota(5)
#define PASS(v) (ring[lid] = (v), barrier(CLK_LOCAL_MEM_FENCE), (v) = ring[(lid + 1) % 8], barrier(CLK_LOCAL_MEM_FENCE))

kernel void branches(global uint *data)
{
    local uint ring[8];
    uint lid = get_local_id(0), v = data[get_global_id(0)];
    uint mode = get_group_id(0) + lid / 100;
    if (mode == 1) {
        uint doubled = v * 2;
        PASS(doubled);
        v += doubled;
    } else
        v += 7;
    // The group splits here, but nobody comes to the barrier.
    if (lid & 1) {
        v *= 3;
        if (mode > 5)
            barrier(CLK_LOCAL_MEM_FENCE);
        v++;
    }
    switch (mode) {
    case 0:
        PASS(v);
    default:
        v += 100;
        break;
    case 9:
        v = 0;
    }
    data[get_global_id(0)] = v;
    if (lid < 3)
        return;
    if (mode == 7)
        barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] += 1000;
}

kernel void loops(global uint *data)
{
    local uint ring[8];
    uint lid = get_local_id(0), v = data[get_global_id(0)];
    uint rounds = 3 + get_group_id(0) + lid / 100;
#pragma unroll 2
    for (uint r = 0, step = 1; r < rounds; r += step) {
        if (r == 1)
            continue;
        PASS(v);
        if (lid == r)
            continue;
        v += r;
    }
    do
        PASS(v);
    while (--rounds > 2);
    for (;;) {
        if (rounds-- == 0)
            break;
        for (uint k = 0; k < lid; k++)
            if (k == 2)
                break;
            else
                v += k;
        PASS(v);
    }
    data[get_global_id(0)] = v;
}

kernel void jumps(global uint *data)
{
    local uint ring[8];
    uint lid = get_local_id(0), v = data[get_global_id(0)];
    uint left = 2 + get_group_id(0) + lid / 100;
again:
    PASS(v);
    if (lid & 1)
        goto odd;
    v += 10;
odd:
    v *= 3;
    if (--left)
        goto again;
    if (get_group_id(0) + left)
        goto done;
    PASS(v);
done:
    data[get_global_id(0)] = v;
}
