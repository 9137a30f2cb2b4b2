// Constants, types and names that the checks must leave as the compiler needs them.
// kcheck-launch: folded global=4 out=[4] limit={3}
#define SPLITS 0
#define LEAST(a, b) ({ __typeof__(a) one = (a), other = (b); one < other ? one : other; })

short twice(int v) { return 2 * v; }

kernel void folded(global int *out, global const int *limit)
{
    const int share = SPLITS ? 8 / SPLITS : 2;
    int sums[share];
    sums[0] = sizeof(twice(1)) + sizeof twice(twice(2));
    for (int k = 0; k < LEAST(twice(get_global_id(0)), *limit); k++)
        sums[0] += k + 1;
    out[get_global_id(0)] = sums[0];
}

// kcheck-launch: falling global=4 local=4 out=[4]
#define FALL_THROUGH __attribute__((fallthrough))

kernel void falling(global int *out)
{
    int i = get_global_id(0);
    switch (i / 4) {
    case 0:
        out[i] = 1;
        FALL_THROUGH;
    case 1:
        barrier(CLK_GLOBAL_MEM_FENCE);
        FALL_THROUGH;
    default:
        out[i] += 2;
    }
}
