// Relaxed atomics order nothing, on either side; and a plain read races with an atomic store.
// kcheck-options: -cl-std=CL2.0
// kcheck-launch: no_release global=32 local=8 lock={0} total={0}
// kcheck-launch: no_acquire global=32 local=8 lock={0} total={0}
// kcheck-launch: peek global=8 local=8 flag={0} out={0}
kernel void no_release(global atomic_int *lock, global int *total)
{
    if (get_local_id(0) != 0)
        return;
    while (atomic_exchange_explicit(lock, 1, memory_order_acquire, memory_scope_device))
        ;
    *total += 1; // expect: data-race
    atomic_store_explicit(lock, 0, memory_order_relaxed, memory_scope_device);
}

kernel void no_acquire(global atomic_int *lock, global int *total)
{
    if (get_local_id(0) != 0)
        return;
    while (atomic_exchange_explicit(lock, 1, memory_order_relaxed, memory_scope_device))
        ;
    *total += 1; // expect: data-race
    atomic_store_explicit(lock, 0, memory_order_release, memory_scope_device);
}

kernel void peek(global atomic_int *flag, global int *out)
{
    if (get_local_id(0) == 7)
        *out = *(global int *)flag; // expect: data-race
    else
        atomic_store(flag, 1); // expect: data-race
}
