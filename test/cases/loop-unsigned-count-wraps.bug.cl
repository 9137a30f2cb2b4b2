// An empty row makes `length - 1` four billion.
// kcheck-launch: variation global=4 local=4 in=[16]:iota lengths={4,0,4,4} out=[4]
kernel void variation(global const int *in, global const uint *lengths, global int *out)
{
    int row = get_global_id(0), sum = 0;
    uint length = lengths[row];
    for (uint k = 0; k < length - 1; k++) // expect: loop-cap
        sum += in[row * 4 + k + 1] - in[row * 4 + k]; // expect: out-of-bounds
    out[row] = sum;
}
