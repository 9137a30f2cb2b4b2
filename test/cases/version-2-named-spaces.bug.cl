// OpenCL C 2.0 that needs no generic address space, which PoCL 3.1 lacks.
// kcheck-options: -cl-std=CL2.0
// kcheck-launch: gather global=8 local=8 out=[8] in=[8]:iota counts=[1] n=4
global int launches;

void add(int *sum, int term) { *sum += term; }

kernel void gather(global int *out, global const int *in, global int *counts, int n)
{
    local int tile[8];
    int i = get_local_linear_id(), own[4] = {0};
    tile[i] = in[i];
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    add(own + i % n, tile[7 - i]);
    if (i == 0)
        launches++;
    atomic_inc(counts);
    out[i] = own[i % n] + in[i + 1]; // expect: out-of-bounds
    out[i] += tile[i - 1]; // expect: out-of-bounds
}
