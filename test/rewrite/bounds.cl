// RUN: %kcheck instrument --checks bounds %s -o %t.cl
// RUN: %clang %t.cl
// RUN: FileCheck %s < %t.cl

typedef struct { int near[4]; int tail[1]; } List;

// CHECK-LABEL: void kc_body_forms(
kernel void forms(global float *out, global List *lists, global uchar *bytes, int i) {
  // CHECK: kc_v0 = 1, kc_p0 = &out[i], kc_inside(kc, kc_at + 0, kc_of_out, (size_t)kc_p0, 4, 4, KC_FORBIDS_WRITES) ? (*kc_p0 = kc_v0) : kc_v0
  out[i] = 1;

  // An inner array is checked against its own extent, unless it is a struct's flexible end.
  // CHECK: kc_below(kc, kc_at + 1, 0, kc_i1_0, 4) && kc_inside(kc, kc_at + 1, kc_of_lists,
  lists->near[i] = 1;
  // CHECK: kc_p2 = &lists->tail[i], kc_inside(
  lists->tail[i] = 1;

  // Only a pointer that was cast can be misaligned.
  // CHECK: kc_aligned(kc, kc_at + 3, kc_of_bytes, (size_t)kc_p3, 4)
  *(global int *)(bytes + i) = 1;

  // CHECK: kc_inside(kc, kc_at + 4, kc_of_out, (size_t)kc_p4, 3 * 4, 4, KC_FORBIDS_WRITES) ? vstore3(
  vstore3((float3)1, i, out);

  // What cannot go wrong, or never runs, is left as it is.
  // CHECK: int pair[2] = {1, 2};
  // CHECK-NEXT: pair[1] = sizeof out[i];
  int pair[2] = {1, 2};
  pair[1] = sizeof out[i];
}
