// Writes the LLVM dialect ops through which host code reaches the runtime's structures.
#pragma once

#include "dialects/ingot/IngotOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Builders.h"

namespace ingot {

class HostBuilder : public mlir::ImplicitLocOpBuilder {
public:
  explicit HostBuilder(mlir::ModuleOp module);

  mlir::Type getPointerType() { return getType<mlir::LLVM::LLVMPointerType>(); }

  mlir::Value integer(int64_t value, unsigned width = 64);
  /// An `index` as an `i64`; any other value as it is.
  mlir::Value asInteger(mlir::Value value);
  /// The bits of a scalar, filled up to 8 bytes with zeros.
  mlir::Value widen(mlir::Value value);
  /// The sizes of a mixed list, as `i64`.
  llvm::SmallVector<mlir::Value> getSizes(llvm::ArrayRef<int64_t> statics,
                                          mlir::ValueRange dynamics);

  // Offsets are in bytes, as `offsetof` gives them.
  mlir::Value offset(mlir::Value base, size_t bytes);
  mlir::Value load(mlir::Type type, mlir::Value base, size_t bytes);
  mlir::Value loadPointer(mlir::Value base, size_t bytes) {
    return load(getPointerType(), base, bytes);
  }
  mlir::Value loadIndex(mlir::Value base, size_t bytes);
  void store(mlir::Value value, mlir::Value base, size_t bytes);

  /// Calls a function of the runtime, which returns nothing unless there is a `result` type.
  mlir::Value callRuntime(llvm::StringRef name, mlir::ValueRange arguments, mlir::Type result = {});

  mlir::Value getFunctionAddress(llvm::StringRef name);

  // Addresses of read-only data. Equal data is shared.
  mlir::Value getText(llvm::StringRef text);
  /// The `IngotSite` of the present location.
  mlir::Value getSite();
  mlir::Value getConstantData(mlir::ElementsAttr data);
  /// The same for a member of a structure, which reaches any distance.
  mlir::Value getRawBytes(mlir::ElementsAttr data);

  /// Data that the linker finds elsewhere in the library.
  mlir::LLVM::GlobalOp declareExternal(llvm::StringRef name);

  /// Makes `global` known to the rest of the library, and to nothing else.
  static void shareWithRuntime(mlir::LLVM::GlobalOp global);

  /// A constant structure of the values that `makeMembers` builds, which have those `types`.
  mlir::LLVM::GlobalOp
  defineStructure(llvm::StringRef name, llvm::ArrayRef<mlir::Type> types,
                  llvm::function_ref<llvm::SmallVector<mlir::Value>()> makeMembers);

private:
  mlir::LLVM::GlobalOp declareGlobal(llvm::StringRef name, mlir::Type type, mlir::Attribute value);
  mlir::Value getShared(mlir::Attribute key,
                        llvm::function_ref<mlir::LLVM::GlobalOp(std::string)> define);

  mlir::ModuleOp module;
  mlir::SymbolTable symbols;
  llvm::DenseMap<mlir::Attribute, mlir::LLVM::GlobalOp> globals;
  int64_t globalCount = 0;
};

} // namespace ingot
