// Loops of many shapes that run past the default cap and are shown to end.
// kcheck-launch: long_runs global=1 local=1 out=[1] bounds={11000000} n=11000000 step=1
uint mix(uint s) { return s * 69069u + (s >> 13) + 1; }

kernel void long_runs(global uint *out, global const int *bounds, int n, int step)
{
    uint s = 1;
    for (int k = 0; k <= n; k += step)
        s = mix(s);
    for (size_t k = get_global_id(0); k < n; k += get_global_size(0))
        s = mix(s);
    for (int k = n; k >= 0; --k)
        s = mix(s);
    for (uint k = 0; k != n; k++)
        s = mix(s);
    for (long k = 0; k + 2 <= 2L * n && s != 0; k = k + 2)
        s = mix(s) | 1;
    for (int k = 0; k < bounds[0]; k++)
        s = mix(s);
    int left = n;
    while (left--)
        s = mix(s);
    do {
        s = mix(s);
    } while (++left < n);
    while (left > 0) {
        s = mix(s);
        left -= 1;
    }
    for (;;) {
        if (left >= n)
            break;
        s = mix(s + left++);
    }
    *out = s;
}
