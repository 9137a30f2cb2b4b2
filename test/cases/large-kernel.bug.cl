// In a kernel with this many accesses, their checks are made out of line.
// kcheck-launch: smooth global=8 local=8 out=[8] in=[64]:iota bytes=[8]:iota spare=[8]:uninit n=64
#define FOUR(x) x x x x

kernel void smooth(global float *out, global const float *in, global uchar *bytes,
                   global float *spare, int n)
{
    local float tile[8];
    int i = get_local_id(0), at = 0;
    float sum = 0;
    FOUR(FOUR(FOUR(sum += in[at++] * bytes[i];)))
    sum += in[n]; // expect: out-of-bounds
    sum += vload4(n / 4, in).x; // expect: out-of-bounds
    sum += spare[i]; // expect: uninitialized-read
    tile[i + n / 64] = sum; // expect: out-of-bounds
    bytes[i]++;
    out[i / 2] += i; // expect: data-race
}
