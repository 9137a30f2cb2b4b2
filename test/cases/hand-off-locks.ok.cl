// A spin lock and a ticket lock, through helpers, that one work-item of each group takes.
// allow: possible-race
// kcheck-launch: spin global=64 local=8 lock={0} total={0} seen={0}
// kcheck-launch: queue global=64 local=8 next={0} serving={0} total={0}
void lock_it(volatile global int *lock)
{
    while (atomic_cmpxchg(lock, 0, 1) != 0)
        ;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
}

void unlock_it(volatile global int *lock)
{
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
}

kernel void spin(volatile global int *lock, volatile global int *total, volatile global int *seen)
{
    if (get_local_id(0) != 0)
        return;
    lock_it(lock);
    *total += get_group_id(0);
    *seen = 1;
    unlock_it(lock);
}

int current(volatile global int *counter) { return atomic_add(counter, 0); }

kernel void queue(volatile global int *next, volatile global int *serving, volatile global int *total)
{
    if (get_local_id(0) != 0)
        return;
    int ticket = atomic_inc(next);
    while (current(serving) != ticket)
        ;
    *total = *total + ticket;
    write_mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_inc(serving);
}
