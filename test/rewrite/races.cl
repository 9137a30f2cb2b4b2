// RUN: %kcheck instrument --checks races %s -o %t.cl
// RUN: %clang %t.cl
// RUN: FileCheck %s < %t.cl

// CHECK-LABEL: void kc_body_share(
kernel void share(global float4 *v, global int *n, global int *table, int i) {
  // CHECK: local int (*count) = kc_local{{[0-9]+}}_count;
  local int count;
  // What the kernel only reads has cells only if the host passes it twice.
  // CHECK: kc_check_race_cold(kc, kc_at + 0, kc_of_table,
  // CHECK-SAME: *(__private int *)kc->stored = kc_v1, kc_check_race_inline(kc, kc_at + 1, {{.*}}KC_WRITE
  count = table[i];
  // CHECK: barrier((CLK_LOCAL_MEM_FENCE)), kc_pass_barrier(kc, kc_at + 2, CLK_LOCAL_MEM_FENCE)
  barrier(CLK_LOCAL_MEM_FENCE);
  // CHECK: kc_check_race_inline(kc, kc_at + 3, kc_of_n, {{.*}}KC_UPDATE
  n[i]++;
  // CHECK: kc_check_race_inline(kc, kc_at + 4, kc_of_n, {{.*}}KC_ATOMIC
  atomic_inc(n);
  // Each run of lanes is a write of its own, and the lanes between are watched.
  // CHECK: kc_p5 + 12, 4, KC_WRITE, 0), {{.*}}kc_p5, 8, KC_WRITE, 4), kc_write_beside({{.*}}, 4, 0x4)
  v[i & 3].wxy = 1;
}

// With no fence for global memory and no atomic on the object, its cells can be small.
// CHECK-LABEL: void kc_body_scatter(
kernel void scatter(global int *out, global const int *to) {
  // CHECK: kc_check_race_small(kc, kc_at + 1, kc_of_out, {{.*}}KC_WRITE
  out[to[get_global_id(0)]] = 1;
}
// CHECK: kc_borrow_slot(kc);
// CHECK: kc_return_slot(kc);
// CHECK: kc->has_barriers = 0;
