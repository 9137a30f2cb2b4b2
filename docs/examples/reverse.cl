// Each work-item reads what another one stores, and nothing makes it wait for that store.
// kcheck-launch: reverse global=8 local=8 values=[8]:iota
kernel void reverse(global int *values)
{
    local int tile[8];
    size_t i = get_local_id(0);
    tile[i] = values[i];
    values[i] = tile[7 - i];
}
