// One bad access of each form. None of them may change the memory beside it, or end the launch.
// kcheck-launch: forms global=2 local=2 f=[8] n=[2] pairs=[2] v=[2] h=[4] k=2
typedef struct { int left, right; } Pair;

kernel void forms(global float *f, global int *n, global Pair *pairs, global float4 *v, global half *h, int k)
{
    local int grid[2][2];
    int i = get_global_id(0) + k, scalar = 0, *p = &scalar;
    Pair pair = pairs[i]; // expect: out-of-bounds
    pairs[i] = pair; // expect: out-of-bounds
    (pairs + i)->right++; // expect: out-of-bounds
    v[i].zw = 1; // expect: out-of-bounds
    *(n - i) <<= 1; // expect: out-of-bounds
    p[i] = 1; // expect: out-of-bounds
    atomic_add(n + i, 1); // expect: out-of-bounds
    atomic_inc(&grid[0][i]); // expect: out-of-bounds
    vstore3((float3)1, i, f); // expect: out-of-bounds
    vstorea_half2((float2)1, i, h); // expect: out-of-bounds
    float x = vload_half(2 * i, h); // expect: out-of-bounds
    x += sincos(x, f + 4 * i); // expect: out-of-bounds
    x += frexp(x, &scalar + i); // expect: out-of-bounds
    float2 two = x;
    x += as_float(n[i]); // expect: out-of-bounds
    two = v[i].xx; // expect: out-of-bounds
    x += v[0][2 * i]; // expect: out-of-bounds
    x += two[i]; // expect: out-of-bounds
    x += (two + 1)[i]; // expect: out-of-bounds
    x += "a"[i]; // expect: out-of-bounds
    f[i] = x;
}
