// A loop made of gotos makes 12 million iterations in all, but no more than four in one run.
// kcheck-launch: hop global=1 local=1 out=[1] n=3000000
kernel void hop(global uint *out, int n)
{
    uint s = 0;
    for (int k = 0; k < n; k++) {
        int left = 4;
        goto test;
    again:
        s = s * 33 + left;
    test:
        if (left-- > 0)
            goto again;
    }
    *out = s;
}
