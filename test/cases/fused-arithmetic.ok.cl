// Products that the compiler fuses with an addition must round as they do without checks.
// kcheck-launch: accumulate global=256 local=16 a=[256]:rand b=[256]:rand c=[256]:rand d=[256]:rand v=[256]:rand
kernel void accumulate(global const float *a, global const float *b, global float *c, global float *d, global float4 *v)
{
    size_t i = get_global_id(0);
    c[i] += a[i] * b[i];
    c[i] -= (a[i] * 3.3f);
    d[i] += -(a[i] * b[i]);
    d[i] = a[i] * d[i] - b[i];
    v[i] += a[i] * v[i];
    v[i].yw -= (float2)(b[i] * v[i].xz);
}
