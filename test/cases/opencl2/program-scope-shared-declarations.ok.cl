// Beside a variable at program scope, declarations that name two functions or define a type.
// kcheck-options: -cl-std=CL2.0
// kcheck-launch: sum global=4 out=[4]
global int total = 3;
int more(int), less(int);
struct pair { int first, second; } both(int x) { return (struct pair){more(x), less(x)}; }
int more(int x) { return x + total; }
int less(int x) { return x - total; }

kernel void sum(global int *out) { out[get_global_id(0)] = both(get_global_id(0)).first; }
