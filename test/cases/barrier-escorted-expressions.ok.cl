// Helpers with barriers inside expressions, under conditions that only look as if they could differ.
// PoCL 3.1 itself miscompiles it. bare: oclgrind
// kcheck-launch: mix_up global=16 local=8 data=[16]:iota ring=[8]
// kcheck-launch: fetch global=16 local=8 in=[16]:iota out=[16]:uninit tile=[8]
typedef struct {
    uint low, high;
} Pair;

uint pass(local uint *ring, uint v)
{
    uint lid = get_local_id(0);
    if (v > 1u << 30)
        return 0;
    ring[lid] = v;
    barrier(CLK_LOCAL_MEM_FENCE);
    v = ring[(lid + 1) % 8];
    barrier(CLK_LOCAL_MEM_FENCE);
    return v;
}

Pair pass_both(local uint *ring, Pair pair)
{
    Pair passed = {pass(ring, pair.low), pass(ring, pair.high)};
    return passed;
}

global uint *after_barrier(global uint *at, uint flags)
{
    barrier(flags);
    return at;
}

kernel void mix_up(global uint *data, local uint *ring)
{
    uint i = get_global_id(0), v = data[i];
    uint odd = get_group_id(0) + get_local_id(0) / 100;
    if (odd) {
        uint a = v + 1, *p = &a, b = pass(ring, *p), c = pass(ring, a + b) + 1;
        v += 100 / pass(ring, c);
    }
    v += odd && pass(ring, v) > 9;
    v += odd || pass(ring, v) > 3;
    v += odd ? pass(ring, v) : 2 * pass(ring, pass(ring, v) + 1);
    for (uint k = pass(ring, 0); pass(ring, k) < 2 + odd; k += pass(ring, 1))
        v += k;
    if (!odd) {
        Pair pair = {v, i};
        pair = pass_both(ring, pair);
        v = pair.low * 3 + pair.high;
    }
    data[i] = v;
    if (odd)
        *after_barrier(data + i, odd ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE) += 5;
}

kernel void fetch(global const uint *in, global uint *out, local uint *tile)
{
    uint lid = get_local_id(0), first = get_global_id(0) - lid;
    uint v = 1;
    if (first + lid / 100 > 0) {
        event_t done = async_work_group_copy(tile, in + first, 8, 0);
        wait_group_events(1, &done);
        v = tile[7 - lid];
    }
    out[first + lid] = v;
}
