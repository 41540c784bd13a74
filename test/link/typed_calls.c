/* Calls the typed functions of test_header.py's two libraries. It is both C and C++. */
#include "other.h"
#include "toy.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

static const float rows[] = {1, 2, 3, 4, 5, 6};

static void tensors_and_shapes(IngotSession *session) {
  const float offsets[] = {10, 20, 30, 40, 100, 200, 300, 400};
  const float *scaled, *sums;
  int64_t scaled_shape[2], sums_shape[1];
  assert(toy_both(session, rows, 2, offsets, 4, &scaled, scaled_shape, &sums, sums_shape) == 0);
  assert(scaled_shape[0] == 2 && scaled_shape[1] == 3 && scaled[5] == 12);
  assert(sums_shape[0] == 2 && sums[0] == 106 && sums[1] == 1015);

  /* A view may be fed to the next call. */
  assert(toy_scale(session, scaled, 2, &scaled, NULL) == 0 && scaled[5] == 24);
  assert(toy_scale(session, NULL, 0, NULL, scaled_shape) == 0 && scaled_shape[0] == 0);
}

/* There are more parameters than registers, so some come on the stack. */
static void scalars_of_each_size(IngotSession *session) {
  const uint16_t half_one = 0x3C00;
  bool flag = false;
  int8_t small[2] = {0, 7};
  uint16_t medium, half;
  int32_t integer;
  uint64_t large;
  float single;
  double precise;
  assert(toy_echo(session, true, -3, 65535, -5, UINT64_MAX, half_one, 1.5f, 0.1, &flag, small,
                  &medium, &integer, &large, &half, &single, &precise) == 0);
  assert(flag && small[0] == -3 && small[1] == 7 && medium == 65535 && integer == -5);
  assert(large == UINT64_MAX && half == half_one && single == 1.5f && precise == 0.1);
}

static void failures_write_no_result(IngotSession *session) {
  float total = -1;
  const float *scaled = NULL;
  assert(toy_add(session, 1, &total) == INGOT_FAILED_PRECONDITION && total == -1);
  assert(strstr(toy_last_error(), "total"));
  assert(toy_scale(session, rows, -2, &scaled, NULL) == INGOT_INVALID_ARGUMENT && !scaled);
}

static void checkpoints(IngotSession *session) {
  float total;
  assert(toy_init(session) == 0 && toy_add(session, 2, NULL) == 0);
  assert(toy_save(session, "state.safetensors") == 0 && toy_add(session, 100, NULL) == 0);
  assert(toy_restore(session, "state.safetensors") == 0);
  assert(toy_add(session, 3, &total) == 0 && total == 5);
}

static void another_library(void) {
  IngotSession *session;
  const float *scaled;
  assert(other_api() != toy_api() && other_create("{\"threads\": 1}", &session) == 0);
  assert(other_scale(session, rows, 2, &scaled, NULL) == 0 && scaled[5] == 18);
  other_destroy(session);
}

int main(void) {
  IngotSession *session;
  assert(toy_create(NULL, &session) == 0);
  tensors_and_shapes(session);
  scalars_of_each_size(session);
  failures_write_no_result(session);
  checkpoints(session);
  another_library();
  toy_destroy(session);
  puts("done");
}
