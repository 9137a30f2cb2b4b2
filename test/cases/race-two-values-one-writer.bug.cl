// Every item ends by writing 1, but the first writes 0 beforehand, so the order matters.
// kcheck-launch: flags global=4 local=4 flag=[1]
kernel void flags(volatile global int *flag)
{
    if (get_global_id(0) == 0)
        *flag = 0; // expect: data-race
    *flag = 1; // expect: data-race
}
