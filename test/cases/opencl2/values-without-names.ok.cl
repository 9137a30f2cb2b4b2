// Pointers to compound literals and into a call's result become generic ones.
// kcheck-options: -cl-std=CL2.0
// kcheck-launch: sums global=16 local=8 x=[16]:iota out=[16]
typedef struct { int first, rest[3]; } row;

int sum(const int *values, int count) { return count ? values[0] + values[count - 1] : 0; }
int first_of(const row *r) { return r->first; }
row make(int x) { return (row){x, {1, 2, x}}; }

kernel void sums(global const int *x, global int *out)
{
    int i = get_global_id(0);
    const int *kept = i % 2 ? (int[]){x[i], 5} : &(int[]){7, 8, i}[1];
    int *counter = &(int){3};
    *counter += first_of(&(row){i, {0}});
    out[i] = sum((int[]){1, x[i], 3}, 1 + i % 3) + sum(make(i).rest, 3) + kept[i / 8] + *counter +
             vload2(0, (int[]){4, i}).y;
}
