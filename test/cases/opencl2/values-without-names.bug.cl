// Faults: reads past the ends of compound literals.
// kcheck-options: -cl-std=CL2.0
// kcheck-launch: sums global=4 local=4 out=[4]
int last(const int *values, int count)
{
    return values[count]; // expect: out-of-bounds
}

kernel void sums(global int *out)
{
    int i = get_global_id(0);
    const int *one = &(int){i};
    out[i] = last((int[]){1, i, 3}, i);
    out[i] += one[i / 3]; // expect: out-of-bounds
}
