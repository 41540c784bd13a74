/* Trains mnist.json on unzipped IDX files, then classifies ten images. See docs/examples.md. */
#include "mnist.h"
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

static size_t read_idx(const char *path, int rank, void *rows, size_t row_bytes) {
  uint8_t header[16];
  FILE *file = fopen(path, "rb");
  if (!file || !fread(header, 4 + 4 * rank, 1, file) || header[2] != 8 || header[3] != rank)
    errx(1, "cannot read %s as an IDX file of rank %d", path, rank);
  size_t count = fread(rows, row_bytes, 60000, file);
  fclose(file);
  return count;
}

int main(int argc, char **argv) {
  if (argc != 4)
    errx(2, "usage: %s IMAGES LABELS STEPS", argv[0]);
  static uint8_t images[60000 * 28 * 28], labels[60000];
  size_t count = read_idx(argv[1], 3, images, 28 * 28);
  if (read_idx(argv[2], 1, labels, 1) != count)
    errx(1, "the numbers of images and labels differ");
  IngotSession *net;
  int error = mnist_create(NULL, &net) || mnist_init(net) || mnist_load(net, images, count, labels);
  for (int step = 0; !error && step < atoi(argv[3]); ++step)
    error = mnist_train(net, NULL, NULL);
  const int32_t *classes;
  if (error || mnist_predict(net, images, 10, &classes, NULL))
    errx(1, "%s", mnist_last_error());
  for (int i = 0; i < 10; ++i)
    printf("image %d: class %d, label %d\n", i, classes[i], labels[i]);
  mnist_destroy(net);
}
