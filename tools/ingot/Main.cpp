// The `ingot` driver; see docs/command-line.md.
#include "tools/ingot/Commands.h"
#include "tools/ingot/Process.h"

int main(int argc, char **argv) {
  ingot::driver::runAndExit([&] { return ingot::driver::executeCommandLine(argc, argv); });
}
