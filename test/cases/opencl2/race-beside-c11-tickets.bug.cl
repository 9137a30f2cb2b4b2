// These atomics are fences too, but nobody waits for what they return.
// kcheck-options: -cl-std=CL2.0
// kcheck-launch: compact global=8 local=4 count={0} out=[32] total={0}
// kcheck-launch: visit global=8 local=4 visited=[32] total={0}
// kcheck-launch: add global=8 local=4 sum={0} total={0}
kernel void compact(global atomic_int *count, global int *out, global int *total)
{
    for (int turn = 0; turn < 4; turn++) {
        out[atomic_fetch_add(count, 1)] = turn;
        *total += turn; // expect: data-race
    }
}

kernel void visit(global atomic_int *visited, global int *total)
{
    for (int turn = 0; turn < 4; turn++)
        if (atomic_exchange(visited + get_global_id(0) * 4 + turn, 1) == 0)
            *total += 1; // expect: data-race
}

kernel void add(global atomic_int *sum, global int *total)
{
    for (int turn = 0; turn < 4; turn++) {
        int seen = atomic_load(sum);
        while (!atomic_compare_exchange_weak(sum, &seen, as_int(as_float(seen) + 1)))
            ;
        *total += turn; // expect: data-race
    }
}
