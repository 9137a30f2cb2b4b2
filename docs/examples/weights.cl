// The format prints a float with %d, and one weight breaks the assertion.
// kcheck-launch: inspect global=3 weights={0.5,1.75,1}
kernel void inspect(global const float *weights)
{
    int i = get_global_id(0);
    printf("weight %d is %d\n", i, weights[i]);
    assert(weights[i] <= 1);
}
