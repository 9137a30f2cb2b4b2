// A fault inside each extension of C that Clang accepts in OpenCL C.
// kcheck-launch: overflows global=1 local=1 n=[4] z=[4] out=[1] i=4
// kcheck-launch: diverges global=2 local=2 out=[2]
typedef struct { int x, pair[2]; } Inner;
typedef struct { Inner inner; } Outer;
typedef union { int whole; float real; } Either;

int same(int x) { return x; }

kernel void overflows(global int *n, global float *z, global int *out, int i)
{
    local int unset[1];
    int own[2] = {0}, *p = own;
    int sum = ({ n[i]; }); // expect: out-of-bounds
    ({ p; })[i] = 1; // expect: out-of-bounds
    sum += ({ atomic_xchg(unset, 1); }); // expect: uninitialized-read
    sum += n[i] ?: 1; // expect: out-of-bounds
    sum += (i - 4) ?: n[i]; // expect: out-of-bounds
    _Generic(same(i), int: n[i], default: same(1)) = 1; // expect: out-of-bounds
    __builtin_choose_expr(1, n[i], same(1)) = 1; // expect: out-of-bounds
    __real__ n[i] = 1; // expect: out-of-bounds
    __imag__ ((global _Complex float *)z)[i / 2] = 1; // expect: out-of-bounds
    sum += __builtin_offsetof(Inner, pair[n[i]]); // expect: out-of-bounds
    sum += __builtin_bit_cast(float, n[i]); // expect: out-of-bounds
    sum += __builtin_convertvector(((global int2 *)n)[i], float2).x; // expect: out-of-bounds
    sum += ((Either)n[i]).whole; // expect: out-of-bounds
    sum += ((int[2]){1, 2})[i]; // expect: out-of-bounds
    Outer outer = {.inner = *(global Inner *)n, .inner.x = n[i]}; // expect: out-of-bounds
    *out = sum + outer.inner.x;
}

int wait(void)
{
    barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
    return 1;
}

kernel void diverges(global int *out) { out[get_local_id(0)] = get_local_id(0) ?: wait(); }
