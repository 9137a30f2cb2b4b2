// One helper serves every address space, and pointers change their space on the way.
// kcheck-options: -cl-std=CL2.0
// kcheck-launch: mix global=32 local=8 out=[32] in=[32]:iota spare=[8] parts=[32]
typedef struct { int *first; int count; } span;

int sum(span values)
{
    int total = 0;
    for (int *at = values.first; at < values.first + values.count; at++)
        total += *at;
    return total;
}

int *either(bool which, int *one, int *other) { return which ? one : other; }

kernel void mix(global int *out, global int *in, local int *spare, global float *parts)
{
    local int tile[8];
    size_t i = get_global_linear_id(), l = get_local_linear_id();
    int own[4] = {1, 2, 3, 4};
    *either(true, tile + l, own) = in[i];
    *either(false, own, &spare[l]) = 7;
    work_group_barrier(CLK_LOCAL_MEM_FENCE);

    int *all[] = {in + i, &tile[7 - l], own + 3, spare};
    int total = sum((span){tile, 8}) + sum((span){own, 4}) + sum((span){in, 32});
    for (int k = 0; k < 4; k++)
        total += *all[k];
    total += to_global(all[0]) ? *to_global(all[0]) : 0;
    total += to_local(all[1])[0] * *to_private(all[2]);
    int *anywhere = own;
    vstore2(vload2(1, (int *)tile), 1, anywhere);
    float *whole = parts + i;
    total += (int)(4 * fract(i * 0.25f, whole)) + *(private int *)(anywhere + 3);
    int *result = out;
    result[i] = total;
}
