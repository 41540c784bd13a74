// Ops that make each element from the elements at the same position. They never broadcast.
// Integer arithmetic wraps. `f16` and `bf16` are computed in `f32`, and rounded after each op.

#ifndef INGOT_ELEMENTWISE_OPS_TD
#define INGOT_ELEMENTWISE_OPS_TD

include "dialects/ingot/IngotBase.td"

class Ingot_UnaryOp<string mnemonic, Type type, string meaning>
    : Ingot_SizedOp<mnemonic, (ins type:$input), "$input SIZES type($result)",
                    [Ingot_Elementwise, AllTypesMatch<["input", "result"]>], type> {
  let summary = meaning;
}

def Ingot_NegOp : Ingot_UnaryOp<"neg", Ingot_Numbers, "negation">;
def Ingot_AbsOp : Ingot_UnaryOp<"abs", Ingot_Numbers, "magnitude">;
def Ingot_FloorOp : Ingot_UnaryOp<"floor", Ingot_Floats, "rounds down">;
def Ingot_CeilOp : Ingot_UnaryOp<"ceil", Ingot_Floats, "rounds up">;
def Ingot_RoundOp : Ingot_UnaryOp<"round", Ingot_Floats, "rounds to nearest, ties to even">;
def Ingot_SqrtOp : Ingot_UnaryOp<"sqrt", Ingot_Floats, "square root, exactly rounded">;
def Ingot_ExpOp : Ingot_UnaryOp<"exp", Ingot_Floats, "exponential">;
def Ingot_Expm1Op : Ingot_UnaryOp<"expm1", Ingot_Floats, "exp(x) - 1, accurate near 0">;
def Ingot_LogOp : Ingot_UnaryOp<"log", Ingot_Floats, "natural logarithm">;
def Ingot_Log1pOp : Ingot_UnaryOp<"log1p", Ingot_Floats, "log(1 + x), accurate near 0">;
def Ingot_TanhOp : Ingot_UnaryOp<"tanh", Ingot_Floats, "hyperbolic tangent">;
def Ingot_SinOp : Ingot_UnaryOp<"sin", Ingot_Floats, "sine">;
def Ingot_CosOp : Ingot_UnaryOp<"cos", Ingot_Floats, "cosine">;
def Ingot_ErfOp : Ingot_UnaryOp<"erf", Ingot_Floats, "error function">;
def Ingot_NotOp : Ingot_UnaryOp<"not", Ingot_Integers, "flips every bit">;

class Ingot_BinaryOp<string mnemonic, Type type, string meaning, list<Trait> traits = []>
    : Ingot_SizedOp<mnemonic, (ins type:$lhs, type:$rhs), "$lhs `,` $rhs SIZES type($result)",
                    traits # [Ingot_Elementwise, AllTypesMatch<["lhs", "rhs", "result"]>], type> {
  let summary = meaning;
}

def Ingot_AddOp : Ingot_BinaryOp<"add", Ingot_Numbers, "sum">;
def Ingot_SubOp : Ingot_BinaryOp<"sub", Ingot_Numbers, "difference">;
def Ingot_MulOp : Ingot_BinaryOp<"mul", Ingot_Numbers, "product">;
def Ingot_DivOp : Ingot_BinaryOp<"div", Ingot_Numbers,
    "quotient; of integers, rounded towards zero, and x / 0 is x">;
def Ingot_RemOp : Ingot_BinaryOp<"rem", Ingot_Numbers,
    "remainder with the sign of `lhs`; of integers, x % 0 is 0">;
def Ingot_PowOp : Ingot_BinaryOp<"pow", Ingot_Floats, "power, with the special cases of C's">;
def Ingot_Atan2Op : Ingot_BinaryOp<"atan2", Ingot_Floats, "angle of the point (`rhs`, `lhs`)">;
def Ingot_MaxOp : Ingot_BinaryOp<"max", Ingot_Numbers, "the larger, or NaN if either is NaN">;
def Ingot_MinOp : Ingot_BinaryOp<"min", Ingot_Numbers, "the smaller, or NaN if either is NaN">;
def Ingot_AndOp : Ingot_BinaryOp<"and", Ingot_Integers, "bitwise and">;
def Ingot_OrOp : Ingot_BinaryOp<"or", Ingot_Integers, "bitwise or">;
def Ingot_XorOp : Ingot_BinaryOp<"xor", Ingot_Integers, "bitwise exclusive or">;
def Ingot_ShiftLeftOp : Ingot_BinaryOp<"shift_left", Ingot_Integers,
    "shifts by `rhs` clamped to [0, width - 1]">;
def Ingot_ShiftRightOp : Ingot_BinaryOp<"shift_right", Ingot_Integers,
    "shifts by `rhs` clamped to [0, width - 1], keeping a sign">;

class Ingot_BoolsLike<string from, string to>
    : TypesMatchWith<to # " is bools in the shape of " # from, from, to,
                     "::ingot::getBoolsLike($_self)">;

def Ingot_CompareOp : Ingot_SizedOp<"compare",
    (ins Ingot_Predicate:$predicate, Ingot_Numbers:$lhs, Ingot_Numbers:$rhs),
    "$predicate $lhs `,` $rhs SIZES type($lhs)",
    [Ingot_Elementwise, AllTypesMatch<["lhs", "rhs"]>, Ingot_BoolsLike<"lhs", "result">],
    Ingot_Bools> {
  let summary = "comparison; with a NaN only `ne` holds";
}

def Ingot_SelectOp : Ingot_SizedOp<"select",
    (ins Ingot_Bools:$condition, Ingot_Numbers:$onTrue, Ingot_Numbers:$onFalse),
    "$condition `,` $onTrue `,` $onFalse SIZES type($result)",
    [Ingot_Elementwise, AllTypesMatch<["onTrue", "onFalse", "result"]>,
     Ingot_BoolsLike<"result", "condition">], Ingot_Numbers> {
  let summary = "chooses between two elements";
}

class Ingot_CastOp<string mnemonic>
    : Ingot_SizedOp<mnemonic, (ins Ingot_Numbers:$input),
                    "$input SIZES type($input) `->` type($result)", [Ingot_Elementwise],
                    Ingot_Numbers>;

def Ingot_ConvertOp : Ingot_CastOp<"convert"> {
  let summary = "the same number in another element type";
  let description = [{
    Floats round to nearest, and integers wrap. A float becomes an integer by rounding towards zero
    to `i64` (`ui64` for that type), saturating with NaN as 0, and then wrapping. Whatever is not
    zero is true, NaN too.
  }];
}

def Ingot_BitcastOp : Ingot_CastOp<"bitcast"> {
  let summary = "the same bits as another element type of that width";
  let hasVerifier = 1;
}

def Ingot_UI64s : Ingot_TensorOrElement<[UI64]>;

def Ingot_RandomBitsOp : Ingot_SizedOp<"random_bits",
    (ins Ingot_UI64s:$key, Ingot_UI64s:$counterLow, Ingot_UI64s:$counterHigh,
         Ingot_UI64s:$position),
    "$key `,` $counterLow `,` $counterHigh `at` $position SIZES type($key) `->` type($result)",
    [Ingot_Elementwise, AllTypesMatch<["key", "counterLow", "counterHigh", "position"]>],
    Ingot_TensorOrElement<[UI32]>> {
  let summary = "one word of a Philox 4x32-10 stream";
  let description = [{
    Word `position % 4` of the block whose 128-bit counter is the given one plus `position / 4`.
    As a function of the position it needs no state or memory, and fuses like any other op.
  }];
}

#endif
