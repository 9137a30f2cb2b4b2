// RUN: %kcheck instrument --checks races %s -o %t.cl
// RUN: %clang %t.cl
// RUN: FileCheck %s < %t.cl

// CHECK-LABEL: void kc_body_share(
kernel void share(global float4 *v, global int *n, constant int *table, int i) {
  // CHECK: local int (*count) = kc_local{{[0-9]+}}_count;
  local int count;
  // CHECK: *(__private int *)kc->stored = kc_v1, kc_write(kc, kc_at + 1,
  // CHECK-NOT: kc_read
  count = table[i];
  // CHECK: barrier(CLK_LOCAL_MEM_FENCE), kc_pass_barrier(kc, kc_at + 2, CLK_LOCAL_MEM_FENCE)
  barrier(CLK_LOCAL_MEM_FENCE);
  // CHECK: kc_update(kc, kc_at + 3, kc_of_n,
  n[i]++;
  // CHECK: kc_atomic(kc, kc_at + 4, kc_of_n,
  atomic_inc(n);
  // Each run of lanes is a write of its own, and the lanes between are watched.
  // CHECK: kc_write({{.*}}kc_p5 + 12, 4, 0), kc_write({{.*}}kc_p5, 8, 4), kc_write_beside({{.*}}, 4, 0x4)
  v[i].wxy = 1;
}
// CHECK: kc_borrow_slot(kc);
// CHECK: kc_return_slot(kc);
