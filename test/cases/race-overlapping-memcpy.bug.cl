// Fault: records of five bytes are copied to places four bytes apart. The flag gets equal values.
// kcheck-launch: pack global=8 local=4 in=[40]:iota out=[33] flag=[1]
kernel void pack(global const uchar *in, global uchar *out, global uint *flag)
{
    size_t i = get_global_id(0);
    __builtin_memcpy(out + 4 * i, in + 5 * i, 5); // expect: data-race
    __builtin_memset(flag, 1, sizeof *flag); // expect: same-value-write
}
