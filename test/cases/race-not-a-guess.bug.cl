// Beside atomics, a plain read whose value counts is a race, and so is any plain write.
// kcheck-launch: kept global=8 local=4 count={0} out=[8]
// kcheck-launch: stored global=8 local=4 count={0} out=[8]
// kcheck-launch: tested global=8 local=4 count={0} out=[8]
// kcheck-launch: once global=8 local=4 count={0} out=[8]
// kcheck-launch: reset global=8 local=4 count={0} out=[8]
// kcheck-launch: crowded global=8 local=8 count={0} out=[8]
void count_up(global int *count, int seen)
{
    for (int found; (found = atomic_cmpxchg(count, seen, seen + 1)) != seen;) // expect: data-race
        seen = found;
}

kernel void kept(global int *count, global int *out)
{
    int first = *count; // expect: data-race
    count_up(count, first);
    out[get_global_id(0)] = first;
}

kernel void stored(global int *count, global int *out)
{
    int seen = *count, guess; // expect: data-race
    out[get_global_id(0)] = seen;
    do
        guess = seen;
    while ((seen = atomic_cmpxchg(count, guess, guess + 1)) != guess); // expect: data-race
}

kernel void tested(global int *count, global int *out)
{
    int seen = *count; // expect: data-race
    if (seen == 0)
        out[get_global_id(0)] = 1;
    count_up(count, seen);
}

kernel void once(global int *count, global int *out)
{
    for (int turn = 0; turn < 2; turn++) {
        int seen = *count; // expect: data-race
        atomic_cmpxchg(count, seen, seen + 1); // expect: data-race
    }
}

kernel void reset(volatile global int *count, global int *out)
{
    if (get_global_id(0) == 7)
        *count = 0; // expect: data-race
    else if (*count > 100) // expect: data-race
        atomic_inc(count);
}

// The volatile reads must not crowd the one update out of the cell.
kernel void crowded(global int *count, global int *out)
{
    int i = get_global_id(0);
    out[i] = *(volatile global int *)count;
    if (i == 5)
        atomic_inc(count); // expect: data-race
    if (i == 7)
        out[i] = *count; // expect: data-race
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (i == 0)
        *count = 0;
}
