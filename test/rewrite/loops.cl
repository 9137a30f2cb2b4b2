// RUN: %kcheck instrument --checks loops %s -o %t.cl
// RUN: %clang %t.cl
// RUN: FileCheck %s < %t.cl

// CHECK-LABEL: int certain(
// CHECK-NOT: kc_tick
int certain(int n, uint s) {
  int sum = 0;
  for (int k = 0; k < n; k++) sum += k;
  for (int k = n; k >= 0 && sum; k -= 1) sum--;
  for (uchar k = 0; k < 200; k += 8) sum++;
  for (; s > 0; s >>= 1) sum++;
  do { sum++; } while (0);
  return sum;
}

// CHECK-LABEL: int depends(
int depends(int n, int step) {
  int sum = 0;
  // CHECK: kc_tick{{.*}}kc_arrives({{.*}}(long)(step){{.*}}KC_UP_TO)
  for (int k = 0; k < n; k += step) sum++;
  // CHECK: kc_tick{{.*}}kc_arrives({{.*}}0xffUL{{.*}}KC_THROUGH)
  for (uchar k = 0; k <= n; k++) sum++;
  return sum;
}

// CHECK-LABEL: int unproven(
int unproven(int n) {
  // CHECK: kc_tick{{.*}}, false))
  for (int k = 0; k < n; k++) n++;
  // CHECK: kc_tick{{.*}}, false))
  while (n >>= 1) {}
again:
  // CHECK: if (kc_tick{{.*}}) goto again;
  if (n++ & 3) goto again;
  // CHECK: for (;(kc_tick
  for (;;) if (n-- == 7) return n;
  // CHECK: return (int)0;
}

// CHECK-LABEL: void kc_body_together(
kernel void together(int n) {
  // CHECK: kc_watch_for_repeat({{[^)]*}}, 0), kc_group_tick
  while (n)
    // CHECK: kc_vote(kc), barrier((CLK_LOCAL_MEM_FENCE) | CLK_GLOBAL_MEM_FENCE), kc_count_votes(kc)
    barrier(CLK_LOCAL_MEM_FENCE);
}
// CHECK: kc_start_group_loops(kc);
