// Translates the body of a kernel, and of the functions that it calls, into one program.
#pragma once

#include "test/cuda/ptx/Declarations.h"
#include "test/cuda/ptx/Program.h"

namespace ingot::ptx {

/// Also fills in `kernel`. The module's global variables must have their addresses.
Program decodeKernel(const Declarations &module, const Function &function, Kernel &kernel);

} // namespace ingot::ptx
