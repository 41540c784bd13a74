/* Trains mnist.json on unzipped IDX files, then classifies the first ten images:
 *   ingot compile mnist.json -o libmnist.so
 *   cc train_mnist.c -I. ./libmnist.so -o train_mnist
 *   ./train_mnist train-images-idx3-ubyte train-labels-idx1-ubyte 1000 */
#include "mnist.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

static uint8_t images[60000][28 * 28], labels[60000];

static size_t read_idx(const char *path, int rank, void *rows, size_t row_bytes) {
  uint8_t header[16];
  FILE *file = fopen(path, "rb");
  if (!file || !fread(header, 4 + 4 * rank, 1, file) || header[2] != 8 || header[3] != rank)
    errx(1, "cannot read %s as an IDX file of rank %d", path, rank);
  size_t count = fread(rows, row_bytes, 60000, file);
  fclose(file);
  return count;
}

static void check(int32_t status) {
  if (status != INGOT_OK)
    errx(1, "%s", mnist_last_error());
}

int main(int argc, char **argv) {
  if (argc != 4)
    errx(2, "usage: %s IMAGES LABELS STEPS", argv[0]);
  size_t count = read_idx(argv[1], 3, images, 28 * 28);
  if (read_idx(argv[2], 1, labels, 1) != count)
    errx(1, "the numbers of images and labels differ");

  IngotSession *session;
  check(mnist_create(NULL, &session));
  check(mnist_init(session));
  check(mnist_load(session, images[0], count, labels));
  for (int step = 0; step < atoi(argv[3]); ++step)
    check(mnist_train(session, NULL, NULL));
  const int32_t *classes;
  check(mnist_predict(session, images[0], 10, &classes, NULL));
  for (int i = 0; i < 10; ++i)
    printf("image %d: class %d, label %d\n", i, classes[i], labels[i]);
  mnist_destroy(session);
}
