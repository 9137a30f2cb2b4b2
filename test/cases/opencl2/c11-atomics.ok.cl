// kcheck-options: -cl-std=CL2.0
// kcheck-launch: count global=64 local=16 words=[4] real=[1] flags=[2]
// kcheck-launch: gather global=1 words=&words
global atomic_int visits = ATOMIC_VAR_INIT(100);

void raise_to(volatile atomic_int *highest, int value)
{
    int seen = atomic_load_explicit(highest, memory_order_relaxed);
    while (seen < value && !atomic_compare_exchange_weak(highest, &seen, value))
        ;
}

kernel void count(global int *words, global float *real, global int *flags)
{
    local atomic_uint in_group;
    global atomic_int *totals = (global atomic_int *)words;
    int i = get_global_id(0);
    if (get_local_id(0) == 0)
        atomic_init(&in_group, 0);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    atomic_fetch_add_explicit(&in_group, i, memory_order_relaxed, memory_scope_work_group);
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add(totals, (int)atomic_load(&in_group));
    raise_to(&totals[1], i * 7 % 50);
    for (int seen = flags[1]; !atomic_compare_exchange_strong((global atomic_int *)flags + 1, &seen, seen + i);)
        ;
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);
    if (!atomic_flag_test_and_set((global atomic_flag *)flags))
        atomic_fetch_or(totals + 2, 8);
    atomic_store((global atomic_float *)real, 2.5f);
    atomic_fetch_sub(&visits, 1);
}

kernel void gather(global int *words) { words[3] = atomic_exchange(&visits, 0); }
