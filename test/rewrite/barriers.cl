// RUN: %kcheck instrument --checks barriers %s -o %t.cl
// RUN: %clang %t.cl
// RUN: FileCheck %s < %t.cl

// Ids of groups, arguments and buffers that nothing writes are the same for a whole group.
// CHECK-LABEL: void kc_body_together(
// CHECK-NOT: kc_arrive
// CHECK-NOT: kc->inactive
kernel void together(global const int *turns, global int *out, int n) {
  if (get_group_id(0) >= n)
    return;
  for (int s = turns[get_group_id(0)]; s > 0; s >>= 1) {
    if (get_local_id(0) < s)
      out[get_global_id(0)]++;
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
  if (get_local_id(0) > 0)
    return;
  *out = 0;
}

// CHECK-LABEL: int wait(
int wait(int v) {
  // CHECK: kc_arrive(kc), barrier({{.*}}kc_any_active
  barrier(CLK_LOCAL_MEM_FENCE);
  // CHECK: kc_result = (v)
  return v;
}

// CHECK-LABEL: void kc_body_apart(
kernel void apart(global int *out, int n) {
  // CHECK-NOT: kc_arrive
  // CHECK: barrier(CLK_GLOBAL_MEM_FENCE);
  barrier(CLK_GLOBAL_MEM_FENCE);
  // CHECK: kc_deactivate(kc, [[END:[0-9]+]], {{[0-9]+}}); goto kc_next
  if (get_global_id(0) >= n)
    return;
  // CHECK: kc_hoisted{{[0-9]+}} ={{.*}}wait(kc_argument
  *out = 1 + wait(n);
  // CHECK: kc_reactivate(kc, [[END]]);
}
