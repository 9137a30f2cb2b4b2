// A tile is copied out while other items may still be filling it.
// kcheck-launch: flush global=8 local=8 out=[8]
kernel void flush(global int *out)
{
    local int tile[8];
    tile[get_local_id(0)] = 1; // expect: data-race
    event_t done = async_work_group_copy(out, tile, 8, 0); // expect: data-race
    wait_group_events(1, &done);
}
