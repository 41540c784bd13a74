#include "compiler/codegen/cpu/PanelLayout.h"

using namespace mlir;

namespace ingot {

using plan::LinearIndex;

std::optional<PanelLayout> PanelLayout::create(const plan::Contraction &contraction,
                                               int64_t panelColumns) {
  PanelLayout layout(contraction, panelColumns);
  return layout.addAxes() ? std::optional(layout) : std::nullopt;
}

bool PanelLayout::addAxes() {
  constexpr int64_t maxElements = int64_t{1} << 40;
  plan::ReduceOp reduce = contraction.reduce;
  Shape extents = plan::getEnclosingExtents(reduce.getBlock().getTerminator());
  const Shape &strides = contraction.right.index.strides;
  size_t columnLoop = contraction.columns.back();
  // The parts of a split reduction share panels that have its whole depth.
  Value total = reduce.getTotal();
  if (total && strides[0] != strides[columnLoop + 1] * extents[columnLoop + 1])
    return false;
  if (total)
    extents[columnLoop + 1] = Dim(total);

  elements = panelColumns;
  for (size_t loop = extents.size(); loop-- > (total ? 1 : 0);) {
    if (loop < columnLoop && strides[loop] == 0)
      continue;
    int64_t extent = extents[loop].getConstantOr(0);
    if (extent <= 0 || extent > maxElements / elements || !strides[loop].isConstant())
      return false;
    if (loop != columnLoop) {
      axes.push_back({loop, extent, strides[loop].getConstantTerm(), elements});
      elements *= extent;
      continue;
    }
    columns = extent;
    columnStride = strides[loop].getConstantTerm();
    panelCount = llvm::divideCeilSigned(columns, panelColumns);
    panelStride = elements;
    elements *= panelCount;
  }
  return true;
}

SmallVector<int64_t> PanelLayout::getKey() const {
  SmallVector<int64_t> key{panelColumns, columns, columnStride, panelStride};
  for (const Axis &axis : axes)
    key.append({axis.extent, axis.sourceStride});
  return key;
}

bool PanelLayout::liesWithin(int64_t size, int64_t offset) const {
  SmallVector<Axis> all(axes);
  all.push_back({0, columns, columnStride, 0});
  int64_t first = offset;
  int64_t last = offset;
  for (const Axis &axis : all) {
    int64_t reach = 0;
    int64_t &end = axis.sourceStride < 0 ? first : last;
    if (llvm::MulOverflow(axis.extent - 1, axis.sourceStride, reach) ||
        llvm::AddOverflow(end, reach, end))
      return false;
  }
  return first >= 0 && last < size;
}

DenseElementsAttr PanelLayout::pack(DenseElementsAttr source, int64_t offset) const {
  if (source.isSplat() || !liesWithin(source.size(), offset))
    return {};
  int64_t bytes = plan::getElementBytes(contraction.right.type);
  const char *data = source.getRawData().data();
  std::vector<char> packed(getBytes());
  // Where the columns are neighbours, a panel's part of each step is copied at once.
  int64_t run = columnStride == 1 ? panelColumns : 1;

  int64_t steps = elements / (panelCount * panelColumns);
  for (int64_t step = 0; step < steps; ++step) {
    int64_t from = offset;
    int64_t to = 0;
    int64_t rest = step;
    for (const Axis &axis : axes) {
      from += rest % axis.extent * axis.sourceStride;
      to += rest % axis.extent * axis.packedStride;
      rest /= axis.extent;
    }
    for (int64_t first = 0; first < columns; first += panelColumns, to += panelStride)
      for (int64_t own = 0; own < std::min(panelColumns, columns - first); own += run)
        std::memcpy(&packed[(to + own) * bytes],
                    data + (from + (first + own) * columnStride) * bytes,
                    std::min(run, columns - first) * bytes);
  }
  auto panels = DenseElementsAttr::getFromRawBuffer(
      RankedTensorType::get(elements, contraction.right.type), packed);
  return panels.isSplat() ? DenseElementsAttr() : panels;
}

void PanelLayout::createPackingKernels(DimBuilder &host, Value buffer) const {
  int64_t wholePanels = columns / panelColumns;
  if (wholePanels > 0)
    createPackingKernel(host, buffer, 0, wholePanels, panelColumns);
  if (wholePanels < panelCount)
    createPackingKernel(host, buffer, wholePanels, 1, columns % panelColumns);
}

/// Its loops follow the order in which the source lies.
void PanelLayout::createPackingKernel(DimBuilder &host, Value buffer, int64_t firstPanel,
                                      int64_t panels, int64_t width) const {
  SmallVector<Axis> loops(axes);
  loops.push_back({0, panels, panelColumns * columnStride, panelStride});
  std::ranges::sort(loops, std::greater(), [](const Axis &axis) {
    return std::tuple(std::abs(axis.sourceStride), axis.packedStride, axis.extent);
  });
  loops.push_back({0, width, columnStride, 1});

  const plan::Contraction::Factor &right = contraction.right;
  Shape extents;
  LinearIndex from{right.index.offset + firstPanel * panelColumns * columnStride};
  LinearIndex to{firstPanel * panelStride};
  for (const Axis &loop : loops) {
    extents.push_back(loop.extent);
    from.strides.push_back(loop.sourceStride);
    to.strides.push_back(loop.packedStride);
  }
  plan::KernelOp kernel = plan::createKernel(host, extents);
  DimBuilder before(host.getLoc(), kernel);
  auto b = ImplicitLocOpBuilder::atBlockBegin(host.getLoc(), &kernel.getBlock());
  Value element =
      plan::LoadOp::create(b, right.type, right.buffer, plan::createIndex(b, before, from));
  plan::StoreOp::create(b, element, buffer, plan::createIndex(b, before, to));
}

void PanelLayout::redirect(Value buffer) const {
  plan::ReduceOp reduce = contraction.reduce;
  size_t columnLoop = contraction.columns.back();
  LinearIndex index = LinearIndex::ofLoop(columnLoop, contraction.right.index.strides.size());
  for (const Axis &axis : axes)
    index.strides[axis.loop] = axis.packedStride;
  if (reduce.getTotal())
    index.strides[0] = index.strides[columnLoop + 1] * reduce.getExtentDims().front();
  contraction.readRightFromPanels(buffer, index, {panelColumns, panelStride});
}

} // namespace ingot
