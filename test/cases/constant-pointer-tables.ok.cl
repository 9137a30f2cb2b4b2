// Pointers that start out in constant memory are found again by their addresses.
// kcheck-launch: pick global=6 local=3 out=[6]
constant int primes[3] = {2, 3, 5};
constant int squares[3] = {1, 4, 9};
constant int *constant tables[2] = {primes, squares};

kernel void pick(global int *out)
{
    size_t i = get_global_id(0);
    out[i] = tables[i / 3][i % 3];
}
