/* Loads a library, makes one call, and writes the bytes of its results to standard output.
 *
 * Usage: first_result LIBRARY FEEDS INIT_ENTRY ENTRY FETCH_COUNT, where INIT_ENTRY may be -1. For
 * each feed, FEEDS has its DLPack code, bits, rank and sizes as int64_t, and then its elements. */
#include "runtime/Api.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_TENSORS = 8 };

static size_t count_bytes(const DLTensor *tensor) {
  size_t bytes = tensor->dtype.bits / 8;
  for (int axis = 0; axis < tensor->ndim; ++axis)
    bytes *= tensor->shape[axis];
  return bytes;
}

static void *read_bytes(FILE *file, size_t count) {
  void *bytes = malloc(count + 1);
  if (!bytes || fread(bytes, 1, count, file) != count)
    errx(1, "cannot read the feeds");
  return bytes;
}

static int read_feeds(const char *path, DLTensor *feeds) {
  FILE *file = fopen(path, "rb");
  if (!file)
    err(1, "%s", path);
  int count = 0;
  int64_t header[3];
  for (; count < MOST_TENSORS && fread(header, sizeof header, 1, file); ++count) {
    DLTensor *feed = &feeds[count];
    *feed = (DLTensor){.device = {kDLCPU, 0}, .dtype = {header[0], header[1], 1}};
    feed->ndim = header[2];
    feed->shape = read_bytes(file, feed->ndim * sizeof(int64_t));
    feed->data = read_bytes(file, count_bytes(feed));
  }
  fclose(file);
  return count;
}

int main(int argc, char **argv) {
  if (argc != 6 || atoi(argv[5]) > MOST_TENSORS)
    errx(2, "usage: %s LIBRARY FEEDS INIT_ENTRY ENTRY FETCH_COUNT", argv[0]);
  void *library = dlopen(argv[1], RTLD_NOW);
  const IngotApi *(*get_api)(void);
  if (!library || !(*(void **)&get_api = dlsym(library, "ingot_api")))
    errx(1, "%s", dlerror());
  const IngotApi *api = get_api();

  DLTensor feeds[MOST_TENSORS], fetches[MOST_TENSORS];
  int feed_count = read_feeds(argv[2], feeds);
  int init = atoi(argv[3]), entry = atoi(argv[4]), fetch_count = atoi(argv[5]);
  IngotSession *session;
  if (api->create(NULL, &session) || (init >= 0 && api->run(session, init, NULL, 0, NULL, 0)) ||
      api->run(session, entry, feeds, feed_count, fetches, fetch_count))
    errx(1, "%s", api->last_error());
  for (int i = 0; i < fetch_count; ++i)
    fwrite((char *)fetches[i].data + fetches[i].byte_offset, 1, count_bytes(&fetches[i]), stdout);
  fflush(stdout);
  api->destroy(session);
}
