// All that is used has been written, by some route; what has not is only carried along.
// kcheck-launch: routes global=8 local=4 out=[8]:uninit halves=[8]:uninit
typedef struct {
    char kind;
    float3 place;
    int unused;
} Part;

void set_pair(int *to, int v)
{
    to[0] = v;
    to[1] = -v;
}

float first_lane(float4 v) { return v.x; }
int kind_of(Part part) { return part.kind; }

kernel void routes(global float *out, global half *halves)
{
    local Part shared[4];
    local int winner;
    int i = get_global_id(0), lid = get_local_id(0);
    int pair[2], chosen, never, row[4];
    (void)never;
    set_pair(pair, i);
    if (i & 1)
        chosen = 3;
    vstore4((int4)(i), 0, row);
    float4 v;
    v.xz = (float2)(i, 2);
    float4 w = v;
    union { uchar bytes[4]; uint word; } pun;
    for (int k = 0; k < 4; k++)
        pun.bytes[k] = k;
    int kept[2];
    struct { int *at; } held = {kept};
    held.at[1] = 6;

    Part part, by_bytes;
    part.kind = lid;
    part.place = (float3)(i);
    for (int k = 0; k < (int)sizeof part; k++)
        ((char *)&by_bytes)[k] = ((char *)&part)[k];
    shared[lid] = by_bytes;
    atomic_xchg(&winner, 4);
    barrier(CLK_LOCAL_MEM_FENCE);
    Part other = shared[3 - lid];
    vstore_half(1.5f, i, halves);
    out[i] = pair[1] + (i & 1 ? chosen : 0) + row[3] + first_lane(v) + as_float3(w).z + pun.word % 7 + kept[1] +
             kind_of(other) + other.place.z + winner + sizeof never;
    out[i] += vload_half(i, halves);
}
