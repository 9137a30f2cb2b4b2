// A generic pointer keeps the bounds, and the race check, of whatever it came from.
// kcheck-options: -cl-std=CL2.0
// kcheck-launch: stray global=8 local=8 out=[8] n=8
// kcheck-launch: collide global=8 local=8 out=[8]
int from_global(int *values, int at) { return values[at]; } // expect: out-of-bounds
int from_local(int *values, int at) { return values[at]; } // expect: out-of-bounds
int from_private(int *values, int at) { return values[at]; } // expect: out-of-bounds
void put(int *place, int value) { *place = value; } // expect: data-race

kernel void stray(global int *out, int n)
{
    local int tile[8];
    int own[8] = {0}, l = get_local_id(0);
    tile[l] = l;
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    int *chosen = l % 2 ? (int *)tile : (int *)own;
    int total = from_global(out, n) + from_local(tile, n) + from_private(own, n);
    total += chosen[l + 1]; // expect: out-of-bounds
    total += to_global((int *)out)[-1]; // expect: out-of-bounds
    out[l] = total;
}

kernel void collide(global int *out)
{
    local int tile[4];
    put(tile + get_local_id(0) / 2, get_local_id(0));
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = tile[0];
}
