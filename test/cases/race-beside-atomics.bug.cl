// Atomics and fences that hand nothing off: another counter, no fence, an access outside the lock.
// kcheck-launch: compact global=32 local=8 count={0} done={0} out=[32] last={0}
// kcheck-launch: unfenced global=32 local=8 lock={0} total={0}
// kcheck-launch: early global=32 local=8 ticket={0} shared={0} out={0}
kernel void compact(global int *count, global int *done, global int *out, global int *last)
{
    out[atomic_inc(count)] = 1;
    *last = get_global_id(0); // expect: data-race
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_inc(done);
}

kernel void unfenced(global int *lock, global int *total)
{
    if (get_local_id(0) != 0)
        return;
    while (atomic_cmpxchg(lock, 0, 1) != 0)
        ;
    *total += 1; // expect: data-race
    atomic_xchg(lock, 0);
}

kernel void early(global int *ticket, global int *shared, global int *out)
{
    if (get_local_id(0) != 0)
        return;
    *shared += 1; // expect: data-race
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(ticket) == get_num_groups(0) - 1)
        *out = 1;
}
