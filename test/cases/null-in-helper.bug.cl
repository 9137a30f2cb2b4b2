// A search returns null when it finds nothing, and the caller does not look.
// kcheck-launch: bump global=4 local=2 keys={1,2,3,4} wanted={4,3,9,1}
global int *find(global int *keys, int i, int key)
{
    return key <= 4 ? keys + i : 0;
}

kernel void bump(global int *keys, global const int *wanted)
{
    int i = get_global_id(0);
    *find(keys, i, wanted[i]) += 1; // expect: null-pointer
}
