// Registers the dialect, and holds the generated definitions: slow to compile, and seldom changed.

#include "dialects/ingot/Folding.h"
#include "dialects/ingot/IngotOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FoldInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;

/// What a loop starts with and what it ends with have the same types, which are written once.
static ParseResult parseCarriedTypes(OpAsmParser &parser, SmallVectorImpl<Type> &initial,
                                     SmallVectorImpl<Type> &finals) {
  ParseResult result = parser.parseOptionalColonTypeList(initial);
  finals = initial;
  return result;
}

static void printCarriedTypes(OpAsmPrinter &printer, Operation *, TypeRange initial, TypeRange) {
  if (!initial.empty())
    printer << ": " << initial;
}

#include "dialects/ingot/IngotDialect.cpp.inc"
#include "dialects/ingot/IngotEnums.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialects/ingot/IngotTypes.cpp.inc"

#define GET_OP_CLASSES
#include "dialects/ingot/IngotOps.cpp.inc"

namespace ingot {
namespace {

/// Folding goes by families of ops, so one hook serves them all.
struct IngotFoldInterface : DialectFoldInterface {
  using DialectFoldInterface::DialectFoldInterface;

  LogicalResult fold(Operation *op, ArrayRef<Attribute> operands,
                     SmallVectorImpl<OpFoldResult> &results) const override {
    OpFoldResult result = foldOp(op, operands);
    if (!result)
      return failure();
    results.push_back(result);
    return success();
  }
};

} // namespace

void IngotDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialects/ingot/IngotOps.cpp.inc"
      >();
  addTypes<ListType>();
  addInterfaces<IngotFoldInterface>();
}

Operation *IngotDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                             Location location) {
  // Only `to_scalar` and `dim` fold to something other than a tensor, and those belong to `arith`.
  if (!isa<ShapedType>(type))
    return arith::ConstantOp::materialize(builder, value, type, location);
  return ConstantOp::create(builder, location, cast<TypedAttr>(value));
}

} // namespace ingot
