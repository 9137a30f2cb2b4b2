/* Hands kcheck's findings to the application that links libkcheck, such as a test suite.
 *
 * A launch's findings are there once a call that waits for the launch has returned. Suppressed ones
 * are left out. Any thread may call these functions. */
#ifndef KCHECK_H
#define KCHECK_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It belongs to kcheck, and lasts as long as the process. Later versions may add fields at its end.
 */
typedef struct kcheck_finding {
  const char *kind; /* Such as "out-of-bounds" or "data-race". */
  const char *kernel;
  const char *message;
  const char *text; /* The whole finding, as the text report has it. */
  const char *file;
  unsigned line;
  unsigned column;
  int is_error; /* 0 for a warning. */
} kcheck_finding;

/* The oldest finding that has not been fetched, or NULL. One that a later launch shows again after
 * it was fetched comes again. */
const kcheck_finding *kcheck_next_finding(void);

/* Calls `callback` with each finding of each launch from now on; NULL ends that. It may run on a
 * driver's thread, never twice at once, and must not call OpenCL. */
typedef void (*kcheck_callback)(const kcheck_finding *finding, void *user_data);
void kcheck_set_callback(kcheck_callback callback, void *user_data);

/* How many launches so far ran without a check that was asked for. */
uint64_t kcheck_unchecked_launches(void);

#ifdef __cplusplus
}
#endif

#endif
