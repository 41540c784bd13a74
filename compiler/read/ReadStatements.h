// Reads statements, nodes and operands.
#pragma once

#include "compiler/read/Field.h"

namespace ingot {

/// Where a block stands, which decides the statements that it may hold.
enum class BlockContext : uint8_t { Graph, Function, Loop };

syntax::Block readBlock(const Field &field, BlockContext context);

std::vector<syntax::Attribute> readAttributes(const Field &field);

} // namespace ingot
