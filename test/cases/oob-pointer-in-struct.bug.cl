// A view's pointer is moved far enough to land in the array beside its own.
// kcheck-launch: views global=4 local=4 out=[4] skip=5
typedef struct { local int *data; } View;

int first(View view) { return view.data[0]; } // expect: out-of-bounds

kernel void views(global int *out, int skip)
{
    local int a[4], b[4];
    int lid = get_local_id(0);
    a[lid] = b[lid] = lid;
    barrier(CLK_LOCAL_MEM_FENCE);
    View views[2] = {{a}, {b}};
    views[0].data += skip;
    out[lid] = first(views[0]) + views[1].data[lid];
    out[lid] += views[1].data[-skip]; // expect: out-of-bounds
}
