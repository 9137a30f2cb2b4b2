// Each marked line has a zero in its divisor; a three-lane vector's fourth lane does not count.
// kcheck-launch: divide global=2 local=2 out=[2] zero=0 lanes={1,2,3,0}
kernel void divide(global long *out, char zero, uchar4 lanes)
{
    int i = get_global_id(0);
    long sum = 5;
    short small = 9;
    sum += 7 % i; // expect: division-by-zero
    small /= zero; // expect: division-by-zero
    sum += ((uchar4)(9) / lanes).x; // expect: division-by-zero
    sum += ((uchar3)(9) / lanes.xyz).x;
    sum += ((int2)(9) / i).y; // expect: division-by-zero
    out[i] %= (ulong)zero; // expect: division-by-zero
    out[i] += sum + small + (1.0f / zero > 0) + (i && 4 / i);
}
