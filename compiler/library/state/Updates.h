// What the ops that write variables share.
#pragma once

#include "compiler/library/OpTable.h"

namespace ingot {

/// Gives the new values of the variables that an op takes as its first inputs, in their order.
using Update = std::function<llvm::SmallVector<Tensor>(OpContext &)>;

/// The variable that is the op's input at `position`.
Variable &getVariable(OpContext &op, size_t position = 0);

// These register an op that assigns what `update` gives, all or nothing. One on a reference gives
// the first variable's new value, and one on a resource nothing.
void addReferenceUpdate(OpTable &table, const llvm::Twine &signature, const llvm::Twine &attributes,
                        const Update &update);
void addResourceUpdate(OpTable &table, const llvm::Twine &signature, const llvm::Twine &attributes,
                       const Update &update);

/// `whole` with other rows at `indices`, which are checked and all different.
Tensor replaceDistinctRows(Tensor whole, Tensor indices, Tensor rows);

/// Changes `rows`, which has the same rows of several tensors, by the `updates` for those rows.
using RowStep = llvm::function_ref<void(llvm::MutableArrayRef<Tensor> rows, Tensor updates)>;

/// Applies `step` to the rows of `wholes` that the checked vector `indices` names, with a row of
/// `updates` for each. A row that is named several times takes its steps one after another.
void updateRowsInTurn(llvm::MutableArrayRef<Tensor> wholes, Tensor indices, Tensor updates,
                      RowStep step);

} // namespace ingot
