// Plain reads that only seed a compare-and-swap loop, and volatile reads beside atomics.
// kcheck-launch: sums global=32 local=8 totals=[8] wide=[1] bits=[1]
// kcheck-launch: in_group global=32 local=8 out=[4]
// kcheck-launch: peek global=32 local=8 best={100} again=&best
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
typedef union { uint bits; float value; } word;

void add_in_loop(global float *place, float amount)
{
    word seen, next;
    do {
        seen.value = *place;
        next.value = seen.value + amount;
    } while (atomic_cmpxchg((global uint *)place, seen.bits, next.bits) != seen.bits);
}

float add_ahead_of_loop(global float *place, float amount)
{
    word now, guess, next;
    now.value = *place;
    do {
        guess.value = now.value;
        next.value = guess.value + amount;
        now.bits = atomic_cmpxchg((global uint *)place, guess.bits, next.bits);
    } while (now.bits != guess.bits);
    return now.value;
}

float load(global float *place) { return *place; }

bool swap(global float *place, float from, float to)
{
    return atomic_cmpxchg((global int *)place, as_int(from), as_int(to)) == as_int(from);
}

void raise(global float *place, float least)
{
    float seen = *place;
    if (seen >= least)
        return;
    while (seen < least && !swap(place, seen, least))
        seen = load(place);
}

#define ADD(place, amount)                                                              \
    old = *(place);                                                                     \
    for (bool done = false; !done;) {                                                   \
        uint found = atomic_cmpxchg((global uint *)(place), *(uint *)&old, as_uint(old + amount)); \
        if (found == as_uint(old))                                                      \
            done = true;                                                                \
        old = as_float(found);                                                          \
    }

kernel void sums(global float *totals, global ulong *wide, global uint *bits)
{
    add_in_loop(totals, 1);
    if (add_ahead_of_loop(totals + 1, 1) == 31)
        totals[7] = 1;
    raise(totals + 2, get_global_id(0));
    float old;
    ADD(totals + 3, 1)
    if (old == 31)
        totals[6] = 1;
    ADD(totals + 4, 2)

    ulong seen = *wide, guess;
    while (guess = seen, (seen = atom_cmpxchg(wide, guess, guess + (1UL << 33))) != guess)
        ;
    uint before;
again:
    before = *bits;
    if (atomic_cmpxchg(bits, before, before * 3 + 1) != before)
        goto again;
}

kernel void in_group(global int *out)
{
    local int product;
    if (get_local_id(0) == 0)
        product = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int seen = product, found; (found = atomic_cmpxchg(&product, seen, seen * 2)) != seen;)
        seen = found;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        out[get_group_id(0)] = product;
}

kernel void peek(global int *best, volatile global int *again)
{
    int mine = 50 - get_global_id(0);
    if (mine < *again)
        atomic_min(best, mine);
}
