// One buffer, passed as both `constant` and `global`.
// kcheck-launch: shift global=64 local=16 in=[65]:iota out=&in
// kcheck-launch: scale global=64 local=16 in=[64]:iota out=&in
kernel void shift(constant int *in, global int *out)
{
    int i = get_global_id(0);
    int next = in[i + 1]; // expect: data-race
    out[i] = next; // expect: data-race
}

// Each work-item keeps to its own element.
kernel void scale(constant int *in, global int *out)
{
    out[get_global_id(0)] = 2 * in[get_global_id(0)];
}
