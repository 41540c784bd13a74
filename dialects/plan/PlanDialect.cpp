// Registers the dialect, and holds the generated definitions.

#include "dialects/plan/PlanOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;

namespace ingot::plan {

static ParseResult parseReductions(OpAsmParser &parser, DenseI32ArrayAttr &kinds) {
  SmallVector<int32_t> numbers;
  ParseResult result = parser.parseCommaSeparatedList([&]() -> ParseResult {
    StringRef word;
    if (parser.parseKeyword(&word))
      return failure();
    std::optional<Reduction> kind = symbolizeReduction(word);
    if (!kind)
      return parser.emitError(parser.getCurrentLocation(), "unknown reduction");
    numbers.push_back(static_cast<int32_t>(*kind));
    return success();
  });
  kinds = DenseI32ArrayAttr::get(parser.getContext(), numbers);
  return result;
}

static void printReductions(OpAsmPrinter &printer, Operation *, ArrayRef<int32_t> kinds) {
  llvm::interleaveComma(kinds, printer, [&](int32_t kind) {
    printer << stringifyReduction(static_cast<Reduction>(kind));
  });
}

} // namespace ingot::plan

#include "dialects/plan/PlanDialect.cpp.inc"
#include "dialects/plan/PlanEnums.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/plan/PlanTypes.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/plan/PlanOps.cpp.inc"

void ingot::plan::PlanDialect::initialize() {
  addTypes<BufferType>();
  addOperations<
#define GET_OP_LIST
#include "dialects/plan/PlanOps.cpp.inc"
      >();
}
