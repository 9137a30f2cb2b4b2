// RUN: %kcheck instrument --checks bounds %s -o %t.cl
// RUN: %clang %t.cl
// RUN: FileCheck %s < %t.cl

// CHECK-LABEL: global int *next(global int *p, kc_context kc, uint kc_at, kc_object kc_of_p)
// CHECK: kc->returned = kc_of_p
global int *next(global int *p) { return p + 1; }

// CHECK-LABEL: void kc_body_choose(
kernel void choose(global int *a, global int *b, int i) {
  // CHECK: global int *p = ([[P:kc_of[0-9]+_p]] = kc_of_a, a + i);
  global int *p = a + i;
  // CHECK: (p = b, [[P]] = kc_of_b, p);
  p = b;
  // CHECK: {{^ *}}p = p + 2;
  p = p + 2;
  // CHECK: next(p, kc, kc_at + {{[0-9]+}}, [[P]])), [[R:kc_provenance[0-9]+]] = kc->returned
  // CHECK-SAME: kc_inside(kc, {{[^,]+}}, [[R]],
  *next(p) = 1;
}

// Under another name it is the same function.
// CHECK-LABEL: global int *again(
// CHECK: successor(p, kc, kc_at + 1, kc_of_p)
global int *successor(global int *p) __attribute__((alias("next")));
global int *again(global int *p) { return successor(p); }
// Every provenance is known, so no pointer is looked up by its address.
// CHECK-NOT: kc_open_directory
