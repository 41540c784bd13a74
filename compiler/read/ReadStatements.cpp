#include "compiler/read/ReadStatements.h"

using namespace llvm;
using namespace ingot::syntax;

namespace ingot {

static Operand readOperand(const Field &field);

/// Requires `field` to have only `ownKeys` and those of every statement.
static void allowStatementKeys(const Field &field, ArrayRef<StringRef> ownKeys, StringRef owner) {
  SmallVector<StringRef> keys(ownKeys);
  keys.append({"after", "scope", "reuse", "device", "colocate", "loc", "comment"});
  field.allowKeys(keys, owner);
}

/// "model.py:12:4". The numbers may be left out.
static Place readLoc(const Field &field) {
  Place place{field.string().text, {0, 0}};
  for (int count = 0; count < 2; ++count) {
    auto [file, digits] = place.file.rsplit(':');
    uint32_t number = 0;
    if (digits.getAsInteger(10, number))
      break;
    place = {file, {number, place.position.line}};
  }
  return place;
}

static Reuse readReuse(const Field &field) {
  if (field.json().isBool())
    return field.json().isTrue() ? Reuse::Yes : Reuse::No;
  if (field.json().text() != "auto")
    field.refuse("true, false or \"auto\"");
  return Reuse::Auto;
}

static Annotations readAnnotations(const Field &field) {
  Annotations annotations;
  if (auto after = field.find("after"))
    annotations.after = after->references();
  if (auto scope = field.find("scope"))
    annotations.scope = scope->string().text.empty() ? "" : scope->name().text;
  if (auto reuse = field.find("reuse"))
    annotations.reuse = readReuse(*reuse);
  if (auto device = field.find("device")) {
    annotations.clearsDevice = device->json().isNull();
    if (!annotations.clearsDevice)
      annotations.device = DeviceName::parse(device->string().text, device->place());
  }
  if (auto colocate = field.find("colocate"))
    annotations.colocate = colocate->reference();
  if (auto loc = field.find("loc"))
    for (const Field &frame : loc->oneOrMore())
      annotations.loc.push_back(readLoc(frame));
  // Messages show only so many frames, and locations are walked recursively.
  constexpr size_t mostFramesKept = 32;
  annotations.loc.resize(std::min(annotations.loc.size(), mostFramesKept));
  return annotations;
}

static Names readNames(const Field &field) {
  Names names;
  names.isList = field.json().isArray();
  for (const Field &name : field.oneOrMore())
    names.names.push_back(name.name());
  requireDistinct(names.names, "name");
  return names;
}

static std::vector<Operand> readOperands(const Field &field) {
  std::vector<Operand> operands;
  for (const Field &element : field.list())
    operands.push_back(readOperand(element));
  return operands;
}

static FunctionValue readFunctionValue(const Field &field) {
  field.allowKeys({"function", "bind"}, "a function value");
  FunctionValue value{field.require("function", "a function value").name(), {}};
  if (auto bind = field.find("bind"))
    value.bound = readOperands(*bind);
  return value;
}

std::vector<Attribute> readAttributes(const Field &field) {
  std::vector<Attribute> attributes;
  for (const auto &[key, value] : field.members()) {
    Attribute &attribute = attributes.emplace_back(key, value.json());
    if (value.find("function"))
      attribute.function = readFunctionValue(value);
  }
  return attributes;
}

static Node readNode(const Field &field) {
  allowStatementKeys(field, {"name", "op", "inputs", "attrs"}, "a node");
  Node node;
  node.place = field.place();
  node.op = field.require("op", "a node").string();
  node.annotations = readAnnotations(field);
  if (auto names = field.find("name"))
    node.names = readNames(*names);
  if (auto inputs = field.find("inputs"))
    node.inputs = readOperands(*inputs);
  if (auto attributes = field.find("attrs"))
    node.attributes = readAttributes(*attributes);
  return node;
}

static Operand readOperand(const Field &field) {
  JsonValue json = field.json();
  Place place = field.place();
  if (json.isString())
    return {field.reference(), place};
  if (std::optional<Literal> literal = Literal::parse(json, place.file))
    return {*literal, place};
  if (json.isArray())
    return {Pack{readOperands(field)}, place};
  if (json.isNull())
    failAt(place, "null is not an operand; for a size that is to be worked out, write -1");
  if (field.find("function") || field.find("bind"))
    return {readFunctionValue(field), place};
  return {std::make_unique<Node>(readNode(field)), place};
}

static Alias readAlias(const Field &field) {
  constexpr StringLiteral owner = "a 'value' statement";
  allowStatementKeys(field, {"name", "value"}, owner);
  return {readNames(field.require("name", owner)), readOperand(field.require("value", owner))};
}

static If readIf(const Field &field, BlockContext context) {
  constexpr StringLiteral owner = "an 'if' statement";
  allowStatementKeys(field, {"if", "then", "else"}, owner);
  If statement{readOperand(field.require("if", owner)),
               readBlock(field.require("then", owner), context),
               {}};
  if (auto otherwise = field.find("else"))
    statement.elseBlock = readBlock(*otherwise, context);
  return statement;
}

static While readWhile(const Field &field) {
  constexpr StringLiteral owner = "a 'while' statement";
  allowStatementKeys(field, {"while", "do"}, owner);
  return {readOperand(field.require("while", owner)),
          readBlock(field.require("do", owner), BlockContext::Loop)};
}

static For readFor(const Field &field) {
  constexpr StringLiteral owner = "a 'for' statement";
  allowStatementKeys(field, {"for", "in", "do"}, owner);
  return {readNames(field.require("for", owner)), readOperand(field.require("in", owner)),
          readBlock(field.require("do", owner), BlockContext::Loop)};
}

static void checkLoopExit(const Field &field, StringRef keyword, BlockContext context) {
  std::string owner = formatv("a '{0}' statement", keyword);
  allowStatementKeys(field, {keyword}, owner);
  Field value = field.require(keyword, owner);
  if (!value.json().isTrue())
    value.refuse("true");
  if (context != BlockContext::Loop)
    failAt(field.place(), "'{0}' must be inside a 'while' or a 'for' of the same function",
           keyword);
}

static Return readReturn(const Field &field) {
  constexpr StringLiteral owner = "a 'return' statement";
  allowStatementKeys(field, {"return"}, owner);
  return {readOperands(field.require("return", owner))};
}

static Group readGroup(const Field &field, BlockContext context) {
  constexpr StringLiteral owner = "a 'do' block";
  allowStatementKeys(field, {"do"}, owner);
  return {readBlock(field.require("do", owner), context)};
}

/// The key that tells which kind of statement `field` is.
static StringRef keywordOf(const Field &field, BlockContext context) {
  for (StringRef keyword : {"op", "value"})
    if (field.find(keyword))
      return keyword;
  for (StringRef keyword : {"if", "while", "for", "break", "continue", "return"}) {
    if (!field.find(keyword))
      continue;
    if (context == BlockContext::Graph)
      failAt(field.place(), "'{0}' can stand only in a function; move it there, and call that",
             keyword);
    return keyword;
  }
  allowStatementKeys(field,
                     {"name", "op", "inputs", "attrs", "value", "do", "if", "then", "else", "while",
                      "for", "in", "break", "continue", "return"},
                     "a statement");
  if (!field.find("do"))
    failAt(field.place(), "this statement does nothing; it needs a key such as 'op' or 'value'");
  return "do";
}

static Statement readStatement(const Field &field, BlockContext context) {
  StringRef keyword = keywordOf(field, context);
  Place place = field.place();
  if (keyword == "op")
    return {readNode(field), {}, place};

  Annotations annotations = readAnnotations(field);
  if (keyword == "value")
    return {readAlias(field), annotations, place};
  if (keyword == "do")
    return {readGroup(field, context), annotations, place};
  if (keyword == "if")
    return {readIf(field, context), annotations, place};
  if (keyword == "while")
    return {readWhile(field), annotations, place};
  if (keyword == "for")
    return {readFor(field), annotations, place};
  if (keyword == "return")
    return {readReturn(field), annotations, place};
  checkLoopExit(field, keyword, context);
  if (keyword == "break")
    return {Break(), annotations, place};
  return {Continue(), annotations, place};
}

Block readBlock(const Field &field, BlockContext context) {
  Block block;
  for (const Field &statement : field.list()) {
    bool isOnlyComment = statement.json().members().size() == 1 && statement.find("comment");
    if (!isOnlyComment)
      block.push_back(readStatement(statement, context));
  }
  return block;
}

} // namespace ingot
