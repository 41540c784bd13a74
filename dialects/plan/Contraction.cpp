#include "dialects/plan/Contraction.h"

using namespace mlir;

namespace ingot::plan {

// On a GPU, a product that fills a tensor core's tile on every side is soon worth tiling. A thinner
// one must outlast a launch, which it could share if it were left as plain loops.
constexpr double fullGpuSide = 16;
constexpr double minFullGpuProducts = 1 << 15;
constexpr double minGpuSide = 4;
constexpr double minGpuFace = 64;
constexpr double minThinGpuProducts = 1 << 21;

/// Marks a position in panels, which unlike others are dense along the depth and padded.
constexpr llvm::StringLiteral panelsAttrName = "plan.panels";

bool widensHalf(ConvertOp op) {
  return isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(op.getInput())) &&
         getElementTypeOrSelf(op.getType()).isF32();
}

static std::optional<int64_t> matchInteger(Value value) {
  auto constant = value.getDefiningOp<ingot::ConstantOp>();
  auto integer = constant ? dyn_cast<IntegerAttr>(constant.getValue()) : IntegerAttr();
  return integer ? std::optional(integer.getInt()) : std::nullopt;
}

/// `index + column / width * gap`, as `readRightFromPanels` writes it.
static std::optional<Contraction::Factor> matchPanels(LoadOp load, ReduceOp reduce) {
  auto sum = load.getPosition().getDefiningOp<AddOp>();
  auto skipped = sum ? sum.getRhs().getDefiningOp<MulOp>() : MulOp();
  auto panel = skipped ? skipped.getLhs().getDefiningOp<DivOp>() : DivOp();
  if (!panel || !sum->hasAttr(panelsAttrName))
    return std::nullopt;
  std::optional<LinearIndex> index = LinearIndex::match(sum.getLhs());
  std::optional<int64_t> width = matchInteger(panel.getRhs());
  std::optional<int64_t> gap = matchInteger(skipped.getRhs());
  size_t loops = getEnclosingExtents(reduce).size();
  if (!index || !width || !gap || loops == 0 ||
      LinearIndex::match(panel.getLhs()) != LinearIndex::ofLoop(loops - 1, index->strides.size()))
    return std::nullopt;
  return Contraction::Factor{load.getBuffer(), *index, load.getType(), {{*width, *width + *gap}}};
}

static std::optional<Contraction::Factor> matchFactor(Value value, ReduceOp reduce) {
  if (auto conversion = value.getDefiningOp<ConvertOp>(); conversion && widensHalf(conversion))
    value = conversion.getInput();
  auto load = value.getDefiningOp<LoadOp>();
  if (!load || load->getParentOp() != reduce)
    return std::nullopt;
  std::optional<LinearIndex> index = LinearIndex::match(load.getPosition());
  if (!index)
    return matchPanels(load, reduce);
  return Contraction::Factor{load.getBuffer(), *index, load.getType()};
}

static MulOp matchSumOfProducts(ReduceOp reduce) {
  if (!reduce || reduce.getNumResults() != 1 || reduce.getKind(0) != Reduction::Add ||
      reduce.getStaticExtents().empty() || !reduce.getBlock().getOps<StoreOp>().empty())
    return {};
  Type type = reduce.getType(0);
  return type.isF32() || type.isF64() ? reduce.getTerms().front().getDefiningOp<MulOp>() : MulOp();
}

/// The contraction that a kernel is, however small.
static std::optional<Contraction> matchForm(KernelOp kernel) {
  ReduceOp reduce = getReduction(kernel);
  MulOp multiply = matchSumOfProducts(reduce);
  if (!multiply || !hasIndependentInnerLoop(kernel))
    return std::nullopt;
  std::optional<Contraction::Factor> left = matchFactor(multiply.getLhs(), reduce);
  std::optional<Contraction::Factor> right = matchFactor(multiply.getRhs(), reduce);
  if (!left || !right)
    return std::nullopt;

  size_t innermost = kernel.getStaticExtents().size() - 1;
  if (left->index.strides[innermost] != 0)
    std::swap(left, right);

  Contraction contraction{reduce, *left, *right};
  for (size_t loop = 0; loop <= innermost; ++loop) {
    bool movesLeft = left->index.strides[loop] != 0;
    bool movesRight = right->index.strides[loop] != 0 || loop == innermost;
    bool countsParts = loop == 0 && reduce.getTotal();
    if ((movesLeft && movesRight) || countsParts)
      contraction.batches.push_back(loop);
    else if (movesRight)
      contraction.columns.push_back(loop);
    else
      contraction.rows.push_back(loop);
  }
  if (!llvm::is_contained(contraction.columns, innermost))
    return std::nullopt;
  return contraction;
}

Shape Contraction::getExtents(ArrayRef<size_t> loops) const {
  Shape all = getEnclosingExtents(reduce);
  return llvm::map_to_vector<4>(loops, [&](size_t loop) { return all[loop]; });
}

bool Contraction::hasPlainRightRows() const {
  return !right.panels && right.index.strides[columns.back()] == 1 &&
         getExtents(columns).back().isConstant() && ReduceOp(reduce).getStaticExtents().size() <= 2;
}

void Contraction::readRightFromPanels(Value buffer, const LinearIndex &index, Panels panels) const {
  auto multiply = ReduceOp(reduce).getTerms().front().getDefiningOp<MulOp>();
  auto first = multiply.getLhs().getDefiningOp<LoadOp>();
  bool isFirst = LinearIndex::match(first.getPosition())->strides[columns.back()] != 0;
  LoadOp load = isFirst ? first : multiply.getRhs().getDefiningOp<LoadOp>();

  DimBuilder host(load.getLoc(), reduce->getParentOp());
  ImplicitLocOpBuilder b(load.getLoc(), load);
  auto integer = [&](int64_t value) -> Value {
    return ingot::ConstantOp::create(b, b.getI64IntegerAttr(value));
  };
  Value column = createIndex(b, host, LinearIndex::ofLoop(columns.back(), index.strides.size()));
  Value panel = DivOp::create(b, column, integer(panels.columns), ValueRange());
  Value skipped = MulOp::create(b, panel, integer(panels.stride - panels.columns), ValueRange());
  auto position = AddOp::create(b, createIndex(b, host, index), skipped, ValueRange());
  position->setDiscardableAttr(panelsAttrName, b.getUnitAttr());

  Operation *old = load.getPosition().getDefiningOp();
  load->setOperands({buffer, position});
  if (old->use_empty())
    old->erase();
}

static bool isVector(const Contraction &form) {
  return estimate(product(form.getExtents(form.rows))) < minTiledRows;
}

std::optional<Contraction> Contraction::matchIfPacked(KernelOp kernel) {
  std::optional<Contraction> form = matchForm(kernel);
  if (!form || form->left.type != form->reduce.getType(0) || form->right.type != form->left.type)
    return std::nullopt;

  // Batches go to different threads, so they must be free to.
  bool hasOrderedBatch =
      !form->batches.empty() && form->batches.back() >= countParallelLoops(kernel);
  // A pair of columns wastes most of a vector, but loops would have only that one in flight.
  double leastColumns = isVector(*form) ? minTiledColumns : 2;
  if (hasOrderedBatch || (kernel.getOrdered() && isVector(*form)) ||
      estimate(kernel.getExtentDims().back()) < leastColumns)
    return std::nullopt;
  return form;
}

std::optional<Contraction> Contraction::match(KernelOp kernel) {
  std::optional<Contraction> form = matchIfPacked(kernel);
  if (!form)
    return std::nullopt;
  // A single row is not worth packing for, except at compile time.
  bool needsNoPacking = form->right.panels || form->hasPlainRightRows() ||
                        form->right.buffer.getDefiningOp<ConstantOp>();
  if (needsNoPacking || !isVector(*form))
    return form;
  return std::nullopt;
}

std::optional<Contraction> Contraction::matchOnGpu(KernelOp kernel) {
  std::optional<Contraction> form = matchForm(kernel);
  if (!form || kernel.getOrdered() || form->left.type != form->right.type)
    return std::nullopt;

  double rows = estimate(product(form->getExtents(form->rows)));
  double columns = estimate(product(form->getExtents(form->columns)));
  double depth = estimate(product(form->reduce.getExtentDims()));
  double products = estimate(product(kernel.getExtentDims())) * depth;
  double side = std::min({rows, columns, depth});
  bool isFull = side >= fullGpuSide && products >= minFullGpuProducts;
  bool isThinButLong =
      side >= minGpuSide && rows * columns >= minGpuFace && products >= minThinGpuProducts;
  return isFull || isThinButLong ? form : std::nullopt;
}

} // namespace ingot::plan
