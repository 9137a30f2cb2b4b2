// kcheck-options: -cl-std=CL2.0
// kcheck-launch: fill global=20 local=4
// kcheck-launch: tally global=8 local=4
global int table[16];
global int total;

kernel void fill(void)
{
    global int *entries = table;
    entries[get_global_id(0)] = 1; // expect: out-of-bounds
}

kernel void tally(void) { total += table[get_global_id(0)]; } // expect: data-race
