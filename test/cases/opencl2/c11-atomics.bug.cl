// kcheck-options: -cl-std=CL2.0
// kcheck-launch: bin global=16 local=8 words=[4]
// kcheck-launch: peek global=16 local=8 words=[1] out=[16]
kernel void bin(global int *words)
{
    global atomic_int *bins = (global atomic_int *)words;
    int i = get_global_id(0), expected[2] = {0};
    atomic_fetch_add(&bins[i % 5], 1); // expect: out-of-bounds
    atomic_compare_exchange_strong(bins, expected + i % 3, 1); // expect: out-of-bounds
}

kernel void peek(global int *words, global int *out)
{
    atomic_fetch_add_explicit((global atomic_int *)words, 1, memory_order_relaxed); // expect: data-race
    out[get_global_id(0)] = words[0]; // expect: data-race
}
