// Whichever way the tables and the tiles are laid out, one starts where the other ends.
// kcheck-launch: before global=4 local=4 out=[4] back=1
constant int first[4] = {1, 2, 3, 4};
constant int second[4] = {5, 6, 7, 8};

typedef struct {
  constant int *tables[2];
  local int *tiles[2];
} Views;

kernel void before(global int *out, int back) {
  local int left[32], right[32];
  int id = get_local_id(0);
  for (int i = id; i < 32; i += 4)
    left[i] = right[i] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  Views views = {{first, second}, {left, right}};
  int sum = views.tables[0][-back]; // expect: out-of-bounds
  sum += views.tables[1][-back];    // expect: out-of-bounds
  sum += views.tiles[0][-back];     // expect: out-of-bounds
  sum += views.tiles[1][-back];     // expect: out-of-bounds
  out[id] = sum;
}
