// All items write one value, and only the last reads it back, with no barrier.
// kcheck-launch: publish global=4 local=4 out=[1]
kernel void publish(global int *out)
{
    local int size;
    size = get_local_size(0); // expect: data-race
    if (get_local_id(0) == 3)
        *out = size; // expect: data-race
}
