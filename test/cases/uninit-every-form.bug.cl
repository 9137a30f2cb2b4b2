// Each marked line reads something that was never written.
// kcheck-launch: in_private global=4 local=4 out=[4] vectors=[4] n=3
// kcheck-launch: in_local global=1200 local=4 out=[1200] extra=[4]
// kcheck-launch: fill_some global=4 local=4 parts=[4]:uninit numbers=[8]:uninit
// kcheck-launch: use_all global=4 local=4 parts=&parts numbers=&numbers table=&numbers out=[4]
typedef struct {
    char kind;
    int size;
    int weight;
} Part;

void maybe_set(int *to, int when)
{
    if (when)
        *to = 1;
}

kernel void in_private(global int *out, global float4 *vectors, int n)
{
    int i = get_global_id(0), sum, through, row[4];
    sum += i; // expect: uninitialized-read
    maybe_set(&through, i);
    sum += through; // expect: uninitialized-read
    for (int k = 0; k < n; k++) {
        int fresh;
        if (k == 0)
            fresh = 1;
        sum += fresh; // expect: uninitialized-read
        row[k] = k;
    }
    sum += vload4(0, row).x; // expect: uninitialized-read
    struct { int *at; } held = {row};
    sum += held.at[3]; // expect: uninitialized-read
    float4 v;
    v.xyz = 1.0f;
    vectors[i] = v; // expect: uninitialized-read
    Part part;
    part.size = 2;
    Part copy = part;
    sum += copy.size;
    sum += copy.weight; // expect: uninitialized-read
    out[i] = sum;
}

// Only a late group leaves a gap, where earlier ones have written.
kernel void in_local(global int *out, local int *extra)
{
    local int tile[4], count;
    int lid = get_local_id(0);
    if (get_global_id(0) != 1199)
        tile[lid] = lid;
    atomic_inc(&count); // expect: uninitialized-read
    barrier(CLK_LOCAL_MEM_FENCE);
    int v = tile[3 - lid]; // expect: uninitialized-read
    out[get_global_id(0)] = v + extra[lid]; // expect: uninitialized-read
}

kernel void fill_some(global Part *parts, global int *numbers)
{
    Part part;
    part.kind = 1;
    part.size = 2;
    parts[get_global_id(0)] = part;
    numbers[2 * get_global_id(0)] = 1;
    ((global char *)numbers)[8 * get_global_id(0) + 4] = 1;
}

kernel void use_all(global const Part *parts, global const int *numbers, constant int *table, global int *out)
{
    int i = get_global_id(0);
    int sum = parts[i].size + numbers[2 * i];
    sum += parts[i].weight; // expect: uninitialized-read
    sum += numbers[2 * i + 1]; // expect: uninitialized-read
    out[i] = sum + table[1]; // expect: uninitialized-read
}
