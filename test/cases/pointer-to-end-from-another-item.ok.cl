// The end of one table is the start of the other, and only work-item 0 knows which it meant.
// kcheck-launch: last global=4 local=4 out=[4] back=1
constant int first[4] = {1, 2, 3, 4};
constant int second[4] = {5, 6, 7, 8};

kernel void last(global int *out, int back) {
  constant int *local ends[2];
  int id = get_local_id(0);
  if (id == 0) {
    ends[0] = first + 4;
    ends[1] = second + 4;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[id] = ends[0][-back] * 10 + ends[1][-back];
}
