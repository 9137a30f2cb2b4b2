// A shift that is right between two buffers is launched in place.
// kcheck-launch: shift global=15 local=5 in=[16]:iota out=&in
kernel void shift(global const int *in, global int *out)
{
    size_t i = get_global_id(0);
    int next = in[i + 1]; // expect: data-race
    out[i] = next; // expect: data-race
}
