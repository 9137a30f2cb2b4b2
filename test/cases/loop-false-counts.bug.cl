// Loops that look counted and are not. Each launch ends at its own.
// kcheck-launch: never global=1 local=1 out={0,1} which=0 n=4 zero=0
// kcheck-launch: never global=1 local=1 out={0,1} which=1 n=4 zero=0
// kcheck-launch: never global=1 local=1 out={0,1} which=2 n=4 zero=0
// kcheck-launch: never global=1 local=1 out={0,1} which=3 n=4 zero=0
// kcheck-launch: never global=1 local=1 out={0,1} which=4 n=4 zero=0
// kcheck-launch: never global=1 local=1 out={0,1} which=5 n=4 zero=0
// kcheck-launch: never global=1 local=1 out={0,1} which=6 n=4 zero=0
// kcheck-launch: never global=1 local=1 out={0,1} which=7 n=4 zero=0
void rewind(int *k) { *k = 0; }

int search(int n)
{
    for (int k = 0;; k += 2) // expect: loop-cap
        if (k == n + 1)
            return k;
}

kernel void never(global int *out, int which, int n, int zero)
{
    int sum = 0, k = 0;
    switch (which) {
    case 0:
        for (uint b = n; b >= 0; b--) // expect: loop-cap
            sum += b;
        break;
    case 1:
        for (int j = 0; j < n; j += zero) // expect: loop-cap
            sum++;
        break;
    case 2:
        for (int j = 0; j < n; j++) // expect: loop-cap
            rewind(&j);
        break;
    case 3:
        while (k < n) { // expect: loop-cap
            if (k == 2)
                continue;
            k++;
        }
        break;
    case 4:
        for (uchar j = 0; j != out[1]; j++) // expect: loop-cap
            out[1] = (out[1] + 1) % 256;
        break;
    case 5:
        for (size_t j = 0; j < zero - 1; j++) // expect: loop-cap
            sum ^= j;
        break;
    case 6:
        do // expect: loop-cap
            k = -n >> 1;
        while (k);
        break;
    default:
        sum = search(n);
    }
    out[0] = sum;
}
