// TensorFlow's loops count in tensors, and their gradients pop stacks. Once both are in terms of
// the number of the round, checks on indices fold, and it shows which rows a loop visits.

#include "compiler/simplify/Effects.h"
#include "compiler/simplify/loops/Passes.h"
#include "compiler/simplify/loops/Rounds.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_COUNTROUNDS
#include "compiler/simplify/loops/Passes.h.inc"

/// Constants up to this are far from overflowing a counter.
constexpr int64_t maxSmall = 1 << 29;
constexpr size_t maxConjuncts = 8;

static bool isSmall(const Dim &number) {
  int64_t value = number.getConstantOr(-1);
  return 0 <= value && value <= maxSmall;
}

static bool isIntegerScalar(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.getRank() == 0 &&
         (type.getElementType().isSignlessInteger(32) ||
          type.getElementType().isSignlessInteger(64));
}

/// Bounds and sizes get names before the loop.
static void hoistScalarWork(WhileOp loop) {
  for (Operation &op : llvm::make_early_inc_range(loop.getBody()->without_terminator()))
    if (isScalarWork(&op) &&
        llvm::all_of(op.getOperands(), [&](Value operand) { return isOutside(operand, loop); }))
      op.moveBefore(loop);
}

//===--- Counters --------------------------------------------------------------------------===//

namespace {

/// A carried integer that goes up or down by one.
struct Counter {
  size_t number;
  Dim start;
  int64_t step;
};

/// A counter that the loop's condition keeps from overflowing.
struct Bound {
  const Counter *counter;
  /// How many rounds it allows, if that is positive.
  Dim rounds;
};

} // namespace

/// 0 unless `next` is `carried` plus a constant.
static int64_t findStep(Value carried, Value next) {
  Operation *op = next.getDefiningOp();
  if (!isa_and_present<AddOp, SubOp>(op) || op->getOperand(0) != carried)
    return 0;
  auto amount = dyn_cast_if_present<IntegerAttr>(getSplatValue(op->getOperand(1)));
  if (!amount || !llvm::isInt<32>(amount.getInt()))
    return 0;
  return isa<AddOp>(op) ? amount.getInt() : -amount.getInt();
}

static SmallVector<Counter, 0> findCounters(WhileOp loop, TensorBuilder &b) {
  SmallVector<Counter, 0> counters;
  for (auto [number, carried] : llvm::enumerate(loop.getCarried())) {
    int64_t step =
        isIntegerScalar(carried) ? findStep(carried, loop.getNext().getValues()[number]) : 0;
    if (step != 1 && step != -1)
      continue;
    Dim start = b.toDim(b.wrap(loop.getInitial()[number]));
    if (step == 1 ? isSmall(start) : start.isNonNegative())
      counters.push_back({number, start, step});
  }
  return counters;
}

/// Fails unless `condition` is that some comparisons of integers all hold.
static FailureOr<SmallVector<CompareOp>> findComparisons(Value condition) {
  SmallVector<CompareOp> comparisons;
  if (getKnownCondition(condition) == true)
    return comparisons;
  auto scalar = condition.getDefiningOp<ToScalarOp>();
  if (!scalar)
    return failure();
  Values conjuncts = {scalar.getInput()};
  for (size_t next = 0; next < conjuncts.size(); ++next) {
    Operation *op = conjuncts[next].getDefiningOp();
    if (isa_and_present<AndOp>(op) && conjuncts.size() < maxConjuncts)
      llvm::append_range(conjuncts, op->getOperands());
    else if (isa_and_present<CompareOp>(op) && isIntegerScalar(op->getOperand(0)))
      comparisons.push_back(cast<CompareOp>(op));
    else
      return failure();
  }
  return comparisons;
}

/// For how many steps of one `value` meets `test`, taking the place of its left side.
static std::optional<Dim> countSteps(CompareOp test, const Dim &value, TensorBuilder &b) {
  Dim limit = b.toDim(b.wrap(test.getRhs()));
  if (test.getPredicate() == Predicate::Less && isSmall(value))
    return value == 0 ? limit : b.max(limit, value) - value;
  if (!isSmall(limit) || !value.isNonNegative())
    return std::nullopt;
  if (test.getPredicate() == Predicate::Greater)
    return value - limit;
  if (test.getPredicate() == Predicate::GreaterEqual)
    return value - limit + 1;
  return std::nullopt;
}

/// Empty unless bounds are all that decides on the next round.
static SmallVector<Bound, 0> findBounds(WhileOp loop, ArrayRef<Counter> counters,
                                        TensorBuilder &b) {
  SmallVector<Bound, 0> bounds;
  for (CompareOp test :
       findComparisons(loop.getNext().getCondition()).value_or(SmallVector<CompareOp>())) {
    const Counter *counter = llvm::find_if(counters, [&](const Counter &candidate) {
      return loop.getNext().getValues()[candidate.number] == test.getLhs();
    });
    if (counter == counters.end() || !isOutside(test.getRhs(), loop) ||
        (counter->step == 1) != (test.getPredicate() == Predicate::Less))
      return {};
    std::optional<Dim> rounds = countSteps(test, counter->start, b);
    if (!rounds)
      return {};
    bounds.push_back({counter, *rounds});
  }
  return bounds;
}

/// Whether the same bounds decide on the first round. Those that surely allow it have been folded.
static bool startsByBounds(WhileOp loop, ArrayRef<Bound> bounds, TensorBuilder &b) {
  FailureOr<SmallVector<CompareOp>> tests = findComparisons(loop.getCondition());
  if (failed(tests))
    return false;
  Shape tested;
  for (CompareOp test : *tests) {
    std::optional<Dim> rounds = countSteps(test, b.toDim(b.wrap(test.getLhs())), b);
    if (llvm::none_of(bounds, [&](const Bound &bound) { return bound.rounds == rounds; }))
      return false;
    tested.push_back(*rounds);
  }
  return llvm::all_of(bounds, [&](const Bound &bound) {
    return bound.rounds.getConstantOr(0) > 0 || llvm::is_contained(tested, bound.rounds);
  });
}

/// Whether a bound keeps `counter` from overflowing.
static bool staysInRange(WhileOp loop, const Counter &counter, const Bound &bound) {
  if (bound.counter == &counter || isSmall(bound.rounds))
    return true;
  auto getWidth = [&](const Counter &own) {
    return getElementTypeOrSelf(loop.getCarried()[own.number]).getIntOrFloatBitWidth();
  };
  // It stays at or below the one that is bounded.
  return counter.step == 1 && bound.counter->step == 1 &&
         counter.start.getConstantTerm() <= bound.counter->start.getConstantTerm() &&
         getWidth(counter) >= getWidth(*bound.counter);
}

static void replaceCounter(WhileOp loop, const Counter &counter, const Dim &count) {
  Value carried = loop.getCarried()[counter.number];
  Value next = loop.getNext().getValues()[counter.number];
  Type type = getElementTypeOrSelf(carried);
  TensorBuilder b = buildBefore(loop);
  auto replace = [&](Value value, const Dim &rounds) {
    value.replaceAllUsesWith(b.fromDim(counter.start + rounds * counter.step, type).getValue());
  };
  replace(loop.getFinals()[counter.number], count);
  b.setInsertionPointToStart(loop.getBody());
  replace(carried, Dim(loop.getRound()));
  replace(next, Dim(loop.getRound()) + 1);
}

static void replaceCounters(WhileOp loop) {
  TensorBuilder b = buildBefore(loop);
  SmallVector<Counter, 0> counters = findCounters(loop, b);
  SmallVector<Bound, 0> bounds = findBounds(loop, counters, b);
  if (bounds.empty() || !startsByBounds(loop, bounds, b))
    return;
  Dim limit = bounds.front().rounds;
  for (const Bound &bound : bounds)
    limit = b.min(limit, bound.rounds);
  loop.getConditionMutable().assign(b.less(0, limit));
  Dim count = b.max(limit, 0);
  NextOp next = loop.getNext();
  next.getConditionMutable().assign(buildBefore(next).less(Dim(loop.getRound()) + 1, limit));

  for (const Counter &counter : counters)
    if (llvm::any_of(bounds,
                     [&](const Bound &bound) { return staysInRange(loop, counter, bound); }))
      replaceCounter(loop, counter, count);
}

//===--- Tensors ---------------------------------------------------------------------------===//

/// A size that has turned out to be constant, such as a count, becomes part of the carried type.
static void makeStatic(WhileOp loop, size_t number) {
  Value carried = loop.getCarried()[number];
  auto type = cast<RankedTensorType>(carried.getType());
  if (type.hasStaticShape() || !loop.getVaryingAxes(number).empty())
    return;
  TensorBuilder b = buildBefore(loop);
  Shape shape = b.getShape(carried);
  if (!llvm::all_of(shape, isSmall) || countKnownElements(shape) > maxSmall)
    return;
  Type known = type.clone(getStatics(shape));
  auto makeKnown = [&](OpOperand &use) {
    use.set(buildBefore(use.getOwner()).createPlaced<ReshapeOp>(known, use.get(), ValueRange()));
  };
  makeKnown(loop.getInitialMutable()[number]);
  makeKnown(loop.getNext().getValuesMutable()[number]);
  for (Value value : {carried, Value(loop.getFinals()[number])}) {
    value.setType(known);
    b.forgetValues();
    b.setInsertionPointAfterValue(value);
    Value asBefore = castTo(b, value, type);
    value.replaceAllUsesExcept(asBefore, asBefore.getDefiningOp());
  }
}

/// If each row is read before its one change, and nothing else sees the changes, the rows can be
/// read where they come from. The gradient of a stack is such a loop.
static void readUnchangedRows(const Rounds &rounds, size_t number) {
  WhileOp loop = rounds.loop;
  Value carried = loop.getCarried()[number];
  auto update = loop.getNext().getValues()[number].getDefiningOp<UpdateSliceOp>();
  if (!update || update.getBase() != carried || !loop.getFinals()[number].use_empty() ||
      !rounds.findRow(update))
    return;
  auto isSameRow = [&](OpOperand &use) {
    auto read = dyn_cast<SliceOp>(use.getOwner());
    return read && read.getStartDims() == update.getStartDims() && rounds.findRow(read);
  };
  carried.replaceUsesWithIf(loop.getInitial()[number], isSameRow);
}

//===--- Lists -----------------------------------------------------------------------------===//

namespace {

class LengthFinder {
public:
  void visit(WhileOp loop, size_t number);

private:
  Dim findLength(TensorBuilder &b, Value list) const;

  /// Of the lists that earlier loops have left.
  DenseMap<Value, Dim> lengths;
};

} // namespace

Dim LengthFinder::findLength(TensorBuilder &b, Value list) const {
  while (auto cast = list.getDefiningOp<ListCastOp>())
    list = cast.getList();
  auto found = lengths.find(list);
  return found == lengths.end() ? getLength(b, list) : found->second;
}

/// sum(list, set(missing slots, i, x)) => add(list, i, x), if the two lists have one length. That
/// is the gradient of a read, which then costs a constant.
static LogicalResult addToOneSlot(ListSumOp sum, const Dim &length) {
  auto set = sum.getRhs().getDefiningOp<ListSetOp>();
  auto blank = set ? set.getList().getDefiningOp<ListResizeOp>() : nullptr;
  if (!blank || !blank.getList().getDefiningOp<EmptyListOp>() || Dim(blank.getLength()) != length)
    return failure();
  TensorBuilder b = buildBefore(sum);
  Value added = addToSlot(b, sum.getLhs(), Dim(set.getSlot()), set.getElement());
  sum.replaceAllUsesWith(added);
  sum.erase();
  return success();
}

static bool isPop(Operation *op) {
  auto resized = dyn_cast<ListResizeOp>(op);
  return resized && llvm::any_of(resized.getList().getUsers(), [&](Operation *user) {
           return isa<ListLengthOp>(user) &&
                  Dim(resized.getLength()) == Dim(user->getResult(0)) - 1;
         });
}

/// The slots that `change` adds in each round to a list that starts with `length`. It may replace
/// the op.
static std::optional<int64_t> findGrowth(WhileOp loop, Operation *change, const Dim &length) {
  if (isa<ListAppendOp>(change))
    return 1;
  if (isPop(change))
    return -1;
  bool keepsLength = isa<ListSetOp>(change);
  if (auto sum = dyn_cast<ListSumOp>(change)) {
    keepsLength = succeeded(addToOneSlot(sum, length));
  } else if (auto add = dyn_cast<ListAddOp>(change)) {
    std::optional<Rounds> rounds = Rounds::find(loop);
    keepsLength = rounds && rounds->isCount(length) && rounds->visitsAll(Dim(add.getSlot()));
  }
  return keepsLength ? std::optional<int64_t>(0) : std::nullopt;
}

static void replaceLengths(Value list, const Dim &length) {
  for (Operation *user : list.getUsers())
    if (auto query = dyn_cast<ListLengthOp>(user))
      query.replaceAllUsesWith(buildBefore(query).materialize(length));
}

static bool readsOneSlot(OpOperand &use) {
  auto get = dyn_cast<ListGetOp>(use.getOwner());
  return get ? !get.getOrZeros() : isa<ListDimOp>(use.getOwner());
}

/// `list`, without the slots that are added to reach a certain one.
static Value withoutLengthening(Value list) {
  auto resized = list.getDefiningOp<ListResizeOp>();
  auto larger = resized ? resized.getLength().getDefiningOp<arith::MaxSIOp>() : nullptr;
  auto length = larger ? larger.getLhs().getDefiningOp<ListLengthOp>() : nullptr;
  return length && length.getList() == resized.getList() ? resized.getList() : list;
}

/// As `readUnchangedRows`. The gradient of a write to a list clears the slot that it has read.
static void readUnchangedSlots(const Rounds &rounds, size_t number) {
  WhileOp loop = rounds.loop;
  Value carried = loop.getCarried()[number];
  auto set = loop.getNext().getValues()[number].getDefiningOp<ListSetOp>();
  if (!set || !loop.getFinals()[number].use_empty() || !rounds.findWalk(Dim(set.getSlot())))
    return;
  if (withoutLengthening(set.getList()) != carried)
    return;
  // A slot that only an earlier round has added must be read with care.
  bool grows = set.getList() != carried;
  carried.replaceUsesWithIf(loop.getInitial()[number], [&](OpOperand &use) {
    Operation *read = use.getOwner();
    return isa<ListGetOp, ListDimOp>(read) && Dim(read->getOperand(1)) == Dim(set.getSlot()) &&
           !(grows && readsOneSlot(use));
  });
}

void LengthFinder::visit(WhileOp loop, size_t number) {
  Value carried = loop.getCarried()[number];
  Operation *change = loop.getNext().getValues()[number].getDefiningOp();
  if (!isa_and_present<ListAppendOp, ListSetOp, ListAddOp, ListSumOp, ListResizeOp>(change) ||
      change->getOperand(0) != carried)
    return;
  TensorBuilder b = buildBefore(loop);
  Value initial = loop.getInitial()[number];
  Dim start = findLength(b, initial);
  std::optional<int64_t> step = findGrowth(loop, change, start);
  if (!step)
    return;
  replaceLengths(carried, start + Dim(loop.getRound()) * *step);
  Value outcome = loop.getFinals()[number];
  Dim end = start + Dim(loop.getRounds()) * *step;
  replaceLengths(outcome, end);
  if (*step >= 0) {
    lengths[outcome] = end;
    return;
  }
  carried.replaceUsesWithIf(initial, readsOneSlot);
  b.setInsertionPointAfter(loop);
  outcome.replaceAllUsesWith(resize(b, initial, end));
}

namespace {

struct CountRoundsPass : impl::CountRoundsBase<CountRoundsPass> {
  void runOnOperation() override {
    LengthFinder finder;
    SmallVector<std::pair<Value, Value>> counts;
    getOperation().walk([&](WhileOp loop) {
      hoistScalarWork(loop);
      replaceCounters(loop);
      std::optional<Rounds> rounds = Rounds::find(loop);
      for (auto [number, carried] : llvm::enumerate(loop.getCarried())) {
        if (isa<ListType>(carried.getType())) {
          finder.visit(loop, number);
          if (rounds)
            readUnchangedSlots(*rounds, number);
        }
        if (!isa<RankedTensorType>(carried.getType()))
          continue;
        if (rounds)
          readUnchangedRows(*rounds, number);
        makeStatic(loop, number);
      }
      if (rounds)
        counts.emplace_back(loop.getRounds(), buildBefore(loop).materialize(rounds->getCount()));
    });
    // Only now, since the lengths that were found refer to the loops' results.
    for (auto [result, count] : llvm::reverse(counts))
      result.replaceAllUsesWith(count);
  }
};

} // namespace
} // namespace ingot
