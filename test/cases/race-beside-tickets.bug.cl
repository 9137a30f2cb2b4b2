// Counters that only deal out work order nothing, whatever fences stand around them.
// kcheck-launch: tiles global=32 local=8 next={0} out=[128] n=12
// kcheck-launch: chunks global=32 local=8 next={0} out=[128] n=96
// kcheck-launch: drained global=8 local=1 left={20} out=[32] sums=[8]
// kcheck-launch: budget global=8 local=1 spent={0} total={0} limit=20
// kcheck-launch: relax global=8 local=1 distance={100} through={0}
// kcheck-launch: jumps global=8 local=8 total={0}
int next_tile(volatile global int *next, int n)
{
    int tile = atomic_inc(next);
    if (tile >= n)
        return -1;
    return tile;
}

kernel void tiles(volatile global int *next, global int *out, int n)
{
    local int drawn;
    for (int turn = 0; turn < 4; turn++) {
        if (get_local_id(0) == 0)
            drawn = next_tile(next, n);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        int tile = drawn;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (tile == -1)
            break;
        if (tile > 0)
            out[tile * 7 + get_local_id(0)] = get_global_id(0); // expect: data-race
    }
}

kernel void chunks(volatile global int *next, global int *out, int n)
{
    bool done = false;
    for (int turn = 0; turn < 2 && !done; turn++) {
        int start = atomic_add(next, 4);
        if (start >= n)
            done = true;
        for (int i = start; i < min(start + 5, n); i++)
            out[i] = start; // expect: data-race
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
}

// That no work is left does not say that the others have finished theirs.
kernel void drained(volatile global int *left, global int *out, global int *sums)
{
    for (int job; (job = atomic_dec(left)) > 0;) {
        out[job] = job; // expect: data-race
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
    sums[get_global_id(0)] = out[20] + out[1]; // expect: data-race
}

kernel void budget(volatile global int *spent, global int *total, int limit)
{
    for (int turn = 0; turn < 4 && atomic_inc(spent) < limit; turn++) {
        *total += turn + 1; // expect: data-race
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
}

kernel void relax(volatile global int *distance, global int *through)
{
    for (int edge = 0; edge < 2; edge++) {
        int mine = 50 - edge;
        if (atomic_min(distance, mine) >= mine - 1)
            *through = get_global_id(0); // expect: data-race
        mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
}

// The atomic stands ahead of the read in the text, but runs after it.
kernel void jumps(volatile global int *total)
{
    local int tile[8];
    int k = 0, sum = 0;
    tile[get_local_id(0)] = 1; // expect: data-race
    mem_fence(CLK_LOCAL_MEM_FENCE);
test:
    if (k < 8)
        goto body;
    while (atomic_cmpxchg(total, 0, sum) < 0)
        ;
    return;
body:
    sum += tile[k++]; // expect: data-race
    goto test;
}
