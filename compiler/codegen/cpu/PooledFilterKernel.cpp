// The gradient of a max-pooled convolution's filter. The sums for one output stay in registers,
// with vectors along the patch, while each window adds the patch under its winner.

#include "compiler/codegen/cpu/PatchTiling.h"
#include "compiler/codegen/cpu/PooledKernels.h"
#include "compiler/codegen/cpu/ScratchLayout.h"
#include "compiler/codegen/cpu/SparseTerms.h"

using namespace mlir;

namespace ingot {
namespace {

struct Task {
  /// In all loops, at the part of the batch.
  Shape point;
  Dim firstOutput, endOutput, firstSlice, endSlice;
};

struct WindowBlock {
  /// At its first window.
  Shape point;
  Dim windows, pixels;
};

class PooledFilterEmitter {
public:
  PooledFilterEmitter(const KernelContext &context, plan::KernelOp kernel,
                      const plan::PooledProduct &product);
  void emit();

private:
  int64_t layOutScratch(Value scratch);
  void emitTask(const Task &task);
  void emitBlock(const Task &task, const WindowBlock &block);
  void locateWindows();
  Value locateWinners(Value winners, const Dim &window);
  void listTerms(const Task &task, const WindowBlock &block);
  void copySlice(const WindowBlock &block, const Dim &slice);
  void emitTile(const Dim &output, const Dim &windows, int64_t firstVector, Value target);
  void emitEpilogue(const Task &task);

  Dim getFirstInput(const Dim &slice) {
    return b.min(slice * tiling.sliceInputs, inputs - tiling.sliceInputs);
  }
  /// In bytes of the copy.
  int64_t getCopyStride(size_t loop) const {
    return product.dense.index.strides[loop].getConstantTerm() / inputs * tiling.sliceInputs *
           plan::getElementBytes(type);
  }
  /// Of an output, among those of the task, in `factors` and `offsets`.
  Dim locateTerms(const Dim &output) {
    return output + b.floorDiv(output, tiling.lanes) * tiling.lanes * (tiling.blockWindows - 1);
  }
  Dim locateSums(const Dim &slice, const Dim &output) const {
    return (slice * tiling.taskOutputs + output) * tiling.getSumsPerSlice();
  }

  const KernelContext &context;
  CodeBuilder &b;
  plan::KernelOp kernel;
  const plan::PooledProduct &product;
  plan::ReduceOp reduce;
  Type type;
  PatchTiling tiling;
  int64_t inputs, outputs;

  // The parts of a thread's scratch memory. A term is a factor, and an offset in the copy.
  Value copy, sums, windowOffsets, factors, offsets, words;
};

PooledFilterEmitter::PooledFilterEmitter(const KernelContext &context, plan::KernelOp kernel,
                                         const plan::PooledProduct &product)
    : context(context), b(context.b), kernel(kernel), product(product), reduce(product.reduce),
      type(reduce.getType(0)), tiling(PatchTiling::choose(product, context.unit)),
      inputs(product.extents[product.input].getConstantTerm()),
      outputs(product.extents[product.output].getConstantTerm()) {}

int64_t PooledFilterEmitter::layOutScratch(Value scratch) {
  ScratchLayout layout(b, scratch);
  int64_t pixels = tiling.countPixels(tiling.blockImages, tiling.blockRows);
  // The last vector of the last patch may reach past it.
  copy = layout.take(pixels * tiling.sliceInputs + tiling.lanes, type);
  sums = layout.take(tiling.taskSlices * tiling.taskOutputs * tiling.getSumsPerSlice(), type);
  windowOffsets = layout.take(tiling.blockWindows, b.getI32Type());
  factors = layout.take(tiling.blockWindows * tiling.taskOutputs, type);
  offsets = layout.take(tiling.blockWindows * tiling.taskOutputs, b.getI32Type());
  words =
      layout.take(llvm::divideCeilSigned(tiling.blockWindows, termsPerWord) * tiling.taskOutputs,
                  b.getI64Type());
  return layout.getBytes();
}

void PooledFilterEmitter::emit() {
  int64_t slices = llvm::divideCeilSigned(inputs, tiling.sliceInputs);
  Shape grid{reduce.getTotal() ? product.extents.front() : 1, b.ceilDiv(slices, tiling.taskSlices),
             b.ceilDiv(outputs, tiling.taskOutputs)};
  context.emitTasks(ingot::product(grid), layOutScratch({}), [&](const Dim &number, Value scratch) {
    layOutScratch(scratch);
    Shape cell = b.delinearize(number, grid);
    Task task{Shape(product.extents.size(), 0)};
    task.point.front() = cell[0];
    task.firstSlice = grid[1] == 1 ? 0 : cell[1] * tiling.taskSlices;
    task.endSlice = b.min(task.firstSlice + tiling.taskSlices, slices);
    task.firstOutput = grid[2] == 1 ? 0 : cell[2] * tiling.taskOutputs;
    task.endOutput = b.min(task.firstOutput + tiling.taskOutputs, outputs);
    emitTask(task);
  });
}

void PooledFilterEmitter::emitTask(const Task &task) {
  b.loop(0, locateSums(task.endSlice - task.firstSlice, 0), tiling.lanes, [&](const Dim &position) {
    b.store(b.number(getVectorType(type, tiling.lanes), 0), sums, position);
  });
  locateWindows();

  Dim allImages = getReducedExtents(b, reduce, task.point).front();
  const Dim &allRows = product.extents[product.windows];
  Dim evenImages = b.max(b.ceilDiv(allImages, b.ceilDiv(allImages, tiling.blockImages)), 1);
  b.loop(0, allImages, evenImages, [&](const Dim &image) {
    b.loop(0, allRows, tiling.blockRows, [&](const Dim &row) {
      Dim images = b.min(allImages - image, evenImages);
      Dim rows = b.min(allRows - row, tiling.blockRows);
      WindowBlock block{task.point, images * rows * tiling.windowsPerRow,
                        tiling.countPixels(images, rows)};
      block.point[product.image] = image;
      block.point[product.windows] = row;
      emitBlock(task, block);
    });
  });
  emitEpilogue(task);
}

void PooledFilterEmitter::emitBlock(const Task &task, const WindowBlock &block) {
  listTerms(task, block);
  b.loop(task.firstSlice, task.endSlice, 1, [&](const Dim &slice) {
    copySlice(block, slice);
    b.loop(0, task.endOutput - task.firstOutput, 1, [&](const Dim &output) {
      Value target = b.getAddress(sums, type, locateSums(slice - task.firstSlice, output));
      for (int64_t first = 0; first < std::ssize(tiling.offsets); first += tiling.tileVectors)
        emitTile(output, block.windows, first, target);
    });
  });
}

/// They are at the same offsets in every block.
void PooledFilterEmitter::locateWindows() {
  b.loop(0, tiling.blockWindows, 1, [&](const Dim &window) {
    Shape point =
        b.delinearize(window, ArrayRef(product.extents).slice(product.image, product.axes + 1));
    Dim offset = 0;
    for (auto [loop, position] : llvm::enumerate(point))
      offset += position * getCopyStride(product.image + loop);
    b.store(b.ramp(b.getI32Type(), offset, 0, 1), windowOffsets, window);
  });
}

/// The offsets of the patches under `winners`.
Value PooledFilterEmitter::locateWinners(Value winners, const Dim &window) {
  int64_t lanes = countLanes(winners);
  Type wide = getVectorType(b.getI32Type(), lanes);
  auto number = [&](int64_t value) { return b.number(wide, static_cast<double>(value)); };
  Value offset = b.splat(b.load(windowOffsets, b.getI32Type(), window), lanes);
  Value rest = arith::ExtUIOp::create(b, wide, winners);
  for (size_t loop = product.places + product.axes; loop-- > product.places;) {
    Value extent = number(product.extents[loop].getConstantTerm());
    Value place = loop == product.places ? rest : arith::RemUIOp::create(b, rest, extent);
    offset = arith::AddIOp::create(b, offset,
                                   arith::MulIOp::create(b, place, number(getCopyStride(loop))));
    rest = arith::DivUIOp::create(b, rest, extent);
  }
  return offset;
}

/// Fills `factors`, `offsets` and `words`, with vectors along the outputs.
void PooledFilterEmitter::listTerms(const Task &task, const WindowBlock &block) {
  auto stretches = b.cover(task.firstOutput, task.endOutput, outputs, tiling.lanes);
  b.loop(0, b.ceilDiv(block.windows, termsPerWord), 1, [&](const Dim &word) {
    Dim first = word * termsPerWord;
    b.forEachVector(stretches, [&](const Dim &output, int64_t lanes) {
      Dim own = output - task.firstOutput;
      // From the last window to the first, each moves the bits of the others up.
      auto listWindow = [&](const Dim &back, ValueRange bits) {
        Dim window = b.min(first + termsPerWord, block.windows) - 1 - back;
        Dim pooled = product.gradient.index.at(block.point) + window * outputs + output;
        Value factor = b.load(context.host.at(product.gradient.buffer), type, pooled, lanes);
        Value winners =
            b.load(context.host.at(product.winners.buffer), b.getI8Type(), pooled, lanes);
        Dim term = own * tiling.blockWindows + window * tiling.lanes;
        b.store(factor, factors, term);
        b.store(locateWinners(winners, window), offsets, term);
        Value minusBit = arith::ExtSIOp::create(b, bits[0].getType(), isNonZero(b, factor));
        Value moved = arith::AddIOp::create(b, bits[0], bits[0]);
        return Values{arith::SubIOp::create(b, moved, minusBit)};
      };
      Values bits = b.loop(0, b.min(first + termsPerWord, block.windows) - first, 1,
                           b.number(getVectorType(b.getI64Type(), lanes), 0), listWindow);
      b.store(bits[0], words, word * tiling.taskOutputs + own);
    });
  });
}

void PooledFilterEmitter::copySlice(const WindowBlock &block, const Dim &slice) {
  Value source = b.getAddress(context.host.at(product.dense.buffer), type,
                              product.dense.index.at(block.point) + getFirstInput(slice));
  bool isWhole = tiling.sliceInputs == inputs;
  Dim length = isWhole ? block.pixels * inputs : tiling.sliceInputs;
  auto stretches = b.cover(0, length, length, tiling.lanes);
  b.loop(0, isWhole ? 1 : block.pixels, 1, [&](const Dim &pixel) {
    b.forEachVector(stretches, [&](const Dim &input, int64_t lanes) {
      b.store(b.load(source, type, pixel * inputs + input, lanes), copy,
              pixel * tiling.sliceInputs + input);
    });
  });
}

void PooledFilterEmitter::emitTile(const Dim &output, const Dim &windows, int64_t firstVector,
                                   Value target) {
  ArrayRef<int64_t> tile = tiling.getTile(firstVector);
  auto addWord = [&](const Dim &word, ValueRange sofar) {
    Dim first = locateTerms(output) + word * termsPerWord * tiling.lanes;
    Value ownFactors = b.pin(b.getAddress(factors, type, first));
    Value ownOffsets = b.pin(b.getAddress(offsets, b.getI32Type(), first));
    Value bits = b.load(words, b.getI64Type(), word * tiling.taskOutputs + output);
    return addSparseTerms(b, bits, sofar, tile, [&](const Dim &window) {
      Dim offset = loadSize(b, ownOffsets, b.getI32Type(), window * tiling.lanes);
      return SparseTerm{b.load(ownFactors, type, window * tiling.lanes),
                        b.getAddress(copy, b.getI8Type(), offset)};
    });
  };
  Values zeros(tile.size(), b.number(getVectorType(type, tiling.lanes), 0));
  Values own = b.loop(0, b.ceilDiv(windows, termsPerWord), 1, zeros, addWord);
  for (int64_t vector = 0; vector < std::ssize(own); ++vector)
    addToMemory(b, own[vector], target, (firstVector + vector) * tiling.lanes, tiling.lanes);
}

void PooledFilterEmitter::emitEpilogue(const Task &task) {
  ArrayRef<Dim> taps = product.getSpatial(product.taps);
  auto stretches = b.cover(task.firstSlice * tiling.sliceInputs,
                           b.min(task.endSlice * tiling.sliceInputs, inputs), inputs, tiling.lanes);
  Shape point(ArrayRef(task.point).take_front(product.input + 1));
  auto finishVector = [&](const Dim &output, ArrayRef<Dim> tap, const Dim &input, int64_t lanes) {
    point[product.output] = output;
    llvm::copy(tap, point.begin() + product.taps);
    point.back() = input;
    Dim slice = b.floorDiv(input, tiling.sliceInputs);
    Dim position = locateSums(slice - task.firstSlice, output - task.firstOutput) +
                   tiling.tapSums.at(tap) + input - getFirstInput(slice);
    BodyEmitter body(b, context.host, {point, product.input, lanes});
    body.define(reduce.getResult(0), b.load(sums, type, position, lanes));
    body.emitBlock(kernel.getBlock());
  };

  // Outputs are the outermost axis of a part's results, and the innermost of the filter.
  Dim together = reduce.getTotal() ? Dim(1) : task.endOutput - task.firstOutput;
  b.loop(task.firstOutput, task.endOutput, together, [&](const Dim &first) {
    b.loop(0, ingot::product(taps), 1, [&](const Dim &number) {
      Shape tap = b.delinearize(number, taps);
      b.forEachVector(stretches, [&](const Dim &input, int64_t lanes) {
        b.loop(first, first + together, 1,
               [&](const Dim &output) { finishVector(output, tap, input, lanes); });
      });
    });
  });
}

} // namespace

void emitPooledFilterKernel(const KernelContext &context, plan::KernelOp kernel,
                            const plan::PooledProduct &product) {
  PooledFilterEmitter(context, kernel, product).emit();
}

} // namespace ingot
