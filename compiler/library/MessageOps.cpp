// Ops that tell the user something: assertions and printing.

#include "compiler/library/Families.h"
#include "compiler/library/ShapeArithmetic.h"
#include "compiler/library/ValueChecks.h"

using namespace mlir;

namespace ingot {
namespace {

/// Texts and tensors, with spaces between them.
struct Message {
  Message(TensorBuilder &b, ArrayRef<Operand> parts) {
    llvm::ListSeparator space(" ");
    for (const Operand &part : parts) {
      format += space;
      if (const auto *text = std::get_if<Text>(&part)) {
        format += escapeMessage(text->content);
      } else {
        format += "{}";
        values.push_back(toTensor(b, part));
      }
    }
  }

  std::string format;
  SmallVector<Tensor> values;
};

} // namespace

static void buildAssert(OpContext &op) {
  TensorBuilder &b = op.builder();
  Message message(b, op.operands("data"));
  b.check(b.toCondition(toScalar(op.input("condition"), "the condition")),
          "assertion failed" + (message.format.empty() ? "" : ": " + message.format),
          SmallVector<MessageValue, 4>(message.values.begin(), message.values.end()));
}

static Tensor buildCheckNumerics(OpContext &op) {
  Tensor x = op.input("tensor");
  checkElements(x, ~(abs(x) < std::numeric_limits<double>::infinity()),
                escapeMessage(op.string("message")) + ": the tensor holds {}");
  return x;
}

static void buildPrint(OpContext &op) {
  TensorBuilder &b = op.builder();
  Message message(b, op.operands("input"));
  std::string format = message.format + (op.has("end") ? escapeMessage(op.string("end")) : "\n");
  auto type = RankedTensorType::get({std::ssize(format)}, b.getIntegerType(8, /*isSigned=*/false));
  SmallVector<Tensor> inputs = {
      b.constant(DenseElementsAttr::get(type, llvm::arrayRefFromStringRef(format))),
      b.integer(b.getI32Type(), op.string("output_stream") == "stdout" ? 1 : 2)};
  inputs.append(message.values);
  b.callRoutine("print", inputs, {}, /*resource=*/{}, /*hasEffects=*/true);
}

void addMessageOps(OpTable &table) {
  table.add("Assert(condition: bool, data: operand*)", "T: strings?, summarize: int = 3",
            buildAssert);
  table.add("CheckNumerics(tensor: T)", "T: floating, message: string", buildCheckNumerics);
  table.add("PrintV2(input: operand*)", "output_stream: 'stderr'|'stdout' = 'stderr', end: string?",
            buildPrint);
}

} // namespace ingot
