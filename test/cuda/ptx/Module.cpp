// Loads a module, runs a grid block by block, and words what went wrong.
#include "test/cuda/ptx/Module.h"

#include "test/cuda/ptx/Block.h"
#include "test/cuda/ptx/KernelDecoder.h"

#include <algorithm>
#include <cfenv>

namespace ingot::ptx {
namespace {

/// The caller may flush subnormals or round in some other way, and a GPU does not care.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved); }

private:
  std::fenv_t saved;
};

/// The line with its runs of blanks reduced to one.
std::string lineOf(std::string_view text, uint32_t line) {
  for (; line > 1; --line)
    text.remove_prefix(text.find('\n') + 1);
  std::string result;
  for (char c : text.substr(0, text.find('\n')))
    if (c != ' ' && c != '\t')
      result += c;
    else if (!result.empty() && result.back() != ' ')
      result += ' ';
  return result;
}

std::string toString(Dim3 index) {
  return "(" + std::to_string(index.x) + ", " + std::to_string(index.y) + ", " +
         std::to_string(index.z) + ")";
}

} // namespace

struct Module::Contents {
  Contents(std::string_view text, GlobalMemory &memory) : text(text), memory(memory) {}
  ~Contents() {
    for (const auto &[name, range] : variables)
      memory.release(range.base);
  }

  void load();
  void allocate(Variable &variable);

  std::string text;
  GlobalMemory &memory;
  int version = 0, target = 0;
  bool isArchitectureSpecific = false;
  std::map<std::string_view, GlobalMemory::Range> variables;
  std::vector<Kernel> kernels;
  std::vector<Program> programs;
};

void Module::Contents::allocate(Variable &variable) {
  variable.address = memory.allocate(variable.size);
  if (variable.address == 0)
    throw SyntaxError{1, "no memory is left for " + quoted(variable.name)};
  variables[variable.name] = {variable.address, variable.size, false};
  uint8_t zero = 0;
  memory.fill(variable.address, &zero, 1, variable.size);
  memory.write(variable.address, variable.initializer.data(), variable.initializer.size());
}

void Module::Contents::load() {
  std::vector<Token> tokens = tokenize(text);
  Declarations declarations = parseDeclarations(tokens);
  version = declarations.version;
  target = declarations.target;
  isArchitectureSpecific = declarations.isArchitectureSpecific;
  for (auto &[name, variable] : declarations.variables)
    if (variable.space == Space::Global)
      allocate(variable);
  for (std::string_view name : declarations.kernelNames)
    programs.push_back(
        decodeKernel(declarations, declarations.functions.at(name), kernels.emplace_back()));
}

Module::Module(std::unique_ptr<Contents> contents) : contents(std::move(contents)) {}
Module::~Module() = default;

std::unique_ptr<Module> Module::load(std::string_view text, GlobalMemory &memory,
                                     std::string &error) {
  DefaultFloatEnvironment environment;
  auto contents = std::make_unique<Contents>(text, memory);
  try {
    contents->load();
  } catch (const SyntaxError &problem) {
    error = "line " + std::to_string(problem.line) + ": " + problem.what();
    return nullptr;
  }
  return std::unique_ptr<Module>(new Module(std::move(contents)));
}

int Module::version() const { return contents->version; }
int Module::target() const { return contents->target; }
bool Module::isArchitectureSpecific() const { return contents->isArchitectureSpecific; }
const std::vector<Kernel> &Module::kernels() const { return contents->kernels; }

const Kernel *Module::findKernel(std::string_view name) const {
  auto found = std::ranges::find(contents->kernels, name, &Kernel::name);
  return found == contents->kernels.end() ? nullptr : &*found;
}

std::optional<GlobalMemory::Range> Module::findVariable(std::string_view name) const {
  auto found = contents->variables.find(name);
  if (found == contents->variables.end())
    return std::nullopt;
  return found->second;
}

std::optional<std::string> Module::launch(const Kernel &kernel, const Launch &launch,
                                          Statistics *statistics) {
  if (launch.parameters.size() < kernel.parameterBytes)
    return "kernel " + kernel.name + " needs " + std::to_string(kernel.parameterBytes) +
           " bytes of parameters";
  DefaultFloatEnvironment environment;
  Block block(contents->programs[&kernel - contents->kernels.data()], launch, contents->memory,
              statistics);
  Dim3 index;
  try {
    for (index.z = 0; index.z < launch.grid.z; ++index.z)
      for (index.y = 0; index.y < launch.grid.y; ++index.y)
        for (index.x = 0; index.x < launch.grid.x; ++index.x)
          block.run(index);
  } catch (const Fault &fault) {
    const Warp &warp = block.currentWarp();
    uint32_t line = warp.currentInstruction().line;
    return "kernel " + kernel.name + ", block " + toString(index) + ", thread " +
           toString(block.threadIndex(warp, fault.lane)) + ": " + fault.what() + "\n  line " +
           std::to_string(line) + ": " + lineOf(contents->text, line);
  }
  if (statistics)
    for (const Warp &warp : block.allWarps())
      statistics->warpInstructions += warp.instructionCount();
  return std::nullopt;
}

} // namespace ingot::ptx
