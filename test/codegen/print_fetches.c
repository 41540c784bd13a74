/* Calls each entry of a library in turn, without feeds, and writes its fetches' bytes. The
   arguments are the number of fetches of each entry. */
#include "model.h"
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  const IngotApi *api = model_api();
  IngotSession *session;
  if (api->create("{\"threads\": 2}", &session))
    errx(1, "%s", api->last_error());
  for (int entry = 0; entry + 1 < argc; ++entry) {
    DLTensor fetches[64];
    int count = atoi(argv[entry + 1]);
    if (api->run(session, entry, NULL, 0, fetches, count))
      errx(1, "%s", api->last_error());
    for (int i = 0; i < count; ++i) {
      size_t size = 1;
      for (int axis = 0; axis < fetches[i].ndim; ++axis)
        size *= fetches[i].shape[axis];
      fwrite(fetches[i].data, fetches[i].dtype.bits / 8, size, stdout);
    }
  }
  api->destroy(session);
}
