// Pointers wait in memory just outside their arrays: one before the start, one past the end.
// kcheck-launch: ends global=4 local=4 in=[4]:iota out=[4]
typedef struct { const int *before; local int *end; } Ends;

void advance(global const int **p) { *p += 3; }

kernel void ends(global const int *in, global int *out)
{
    local int left[4], right[4];
    int lid = get_local_id(0), first[2] = {1, 2}, second[2] = {3, 4};
    left[lid] = lid;
    right[lid] = 10 * lid;
    barrier(CLK_LOCAL_MEM_FENCE);
    Ends both[2] = {{first - 1, left + 4}, {second - 1, right + 4}};
    global const int *p = in;
    advance(&p);
    advance(&p);
    out[lid] = both[lid & 1].before[1 + lid / 2] + both[lid & 1].end[-1 - lid] + p[-3 - lid];
}
