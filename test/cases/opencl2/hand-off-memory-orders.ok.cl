// Flags with release and acquire, passed on by a third group; a lock; and atomics alone.
// allow: possible-race
// kcheck-options: -cl-std=CL2.0
// kcheck-launch: relay global=3 local=1 started={0} data={0} first={0} second={0} out={0}
// kcheck-launch: locked global=32 local=8 lock={0} total={0}
// kcheck-launch: count global=32 local=8 counter={0}
kernel void relay(global atomic_int *started, global int *data, global atomic_int *first, global atomic_int *second, global int *out)
{
    int role = atomic_fetch_add_explicit(started, 1, memory_order_relaxed, memory_scope_device);
    if (role == 2) {
        while (!atomic_load_explicit(second, memory_order_relaxed, memory_scope_device))
            ;
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
        *out = *data;
    } else if (role == 1) {
        while (!atomic_load_explicit(first, memory_order_acquire, memory_scope_device))
            ;
        atomic_store_explicit(second, 1, memory_order_release, memory_scope_device);
    } else {
        *data = 42;
        atomic_store(first, 1);
    }
}

kernel void locked(global atomic_int *lock, global int *total)
{
    if (get_local_id(0) != 0)
        return;
    int held;
    do {
        held = 0;
        atomic_compare_exchange_strong(lock, &held, 1);
    } while (held);
    *total += 1;
    atomic_store_explicit(lock, 0, memory_order_release, memory_scope_device);
}

kernel void count(global atomic_int *counter)
{
    if (atomic_load(counter) < 100)
        atomic_fetch_add_explicit(counter, 1, memory_order_relaxed, memory_scope_device);
}
