// Parses a descriptor straight into normal form: each operator is applied to operands that are normal already.

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "nnet3/component/config-line.h"
#include "nnet3/component/fields.h"
#include "nnet3/graph/descriptor.h"

namespace doppio::nnet3 {
namespace {

using Kind = Expression::Kind;

constexpr std::array<std::string_view, 10> kOperators{"Append", "Sum",          "Scale",  "Const",     "Offset",
                                                      "Round",  "ReplaceIndex", "Switch", "IfDefined", "Failover"};

constexpr float kLargestReal = 3e38F;

[[noreturn]] void FailOnDepth() { Fail("the descriptor is nested deeper than the limit of {}", kMaxDescriptorDepth); }

Expression Holding(Expression outer, Expression arg) {
  outer.depth = std::max(outer.depth, arg.depth + 1);
  if (outer.depth > kMaxDescriptorDepth) FailOnDepth();
  outer.args.push_back(std::move(arg));
  return outer;
}

// Index maps move inside Sum, Failover and IfDefined; nested offsets add up. The limits hold for the normal form too,
// since that is what a model file has and is parsed from.
Expression Mapped(const Expression& map, Expression part) {
  if (part.kind == Kind::kConst) Fail("Offset, Round and ReplaceIndex cannot be applied to Const");
  if (!part.IsMap()) {
    Expression outer{.kind = part.kind};
    for (Expression& arg : part.args) outer = Holding(std::move(outer), Mapped(map, std::move(arg)));
    return outer;
  }
  Expression result = map;
  if (map.kind == Kind::kOffset && part.kind == Kind::kOffset) {
    result.number += part.number;
    result.x_offset += part.x_offset;
    if (const int32_t shift = std::max(std::abs(result.number), std::abs(result.x_offset)); shift > kMaxTimeOffset) {
      Fail("nested offsets add up to {}, and the limit is {}", shift, kMaxTimeOffset);
    }
    part = Expression(std::move(part.args[0]));
  }
  if (map.kind == Kind::kOffset && result.number == 0 && result.x_offset == 0) return part;
  return Holding(std::move(result), std::move(part));
}

// Scales move all the way in. Kaldi refuses a Scale around IfDefined, Failover, Switch or Const, but reads this form.
void ScaleInPlace(float scale, Expression& part) {
  if (part.args.empty()) part.value *= scale;
  if (std::abs(part.value) > kLargestReal) Fail("nested scales multiply to more than {:g}", kLargestReal);
  for (Expression& arg : part.args) ScaleInPlace(scale, arg);
}

// Sum, Failover and Switch act part by part. Sum nests to the right.
Descriptor Combined(Kind kind, std::string_view name, std::vector<Descriptor> operands) {
  Descriptor result;
  for (size_t part = 0; part < operands[0].size(); ++part) {
    std::vector<Expression> args;
    for (Descriptor& operand : operands) {
      if (operand.size() != operands[0].size()) {
        Fail("the operands of {} append {} and {} terms; they must append equally many", name, operands[0].size(),
             operand.size());
      }
      if (kind == Kind::kSwitch && !operand[part].IsMap()) Fail("Switch cannot hold Sum, Const, IfDefined or Failover");
      args.push_back(std::move(operand[part]));
    }
    Expression combined{.kind = kind};
    if (kind == Kind::kSum) {
      combined = std::move(args.back());
      for (auto arg = args.rbegin() + 1; arg != args.rend(); ++arg) {
        combined = Holding(Holding({.kind = kind}, std::move(*arg)), std::move(combined));
      }
    } else {
      for (Expression& arg : args) combined = Holding(std::move(combined), std::move(arg));
    }
    result.push_back(std::move(combined));
  }
  return result;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Descriptor ParseAll() {
    Descriptor descriptor = Parse(1);
    SkipBlanks();
    if (position_ < text_.size()) Unexpected("the end");
    return descriptor;
  }

 private:
  void SkipBlanks() {
    while (position_ < text_.size() && IsSpace(text_[position_])) ++position_;
  }

  [[noreturn]] void Unexpected(std::string_view expected) const {
    const std::string_view rest = text_.substr(position_);
    const bool unbalanced = std::count(text_.begin(), text_.end(), '(') != std::count(text_.begin(), text_.end(), ')');
    Fail("in '{}', expected {} at column {}, but found {}{}", Printable(text_), expected, position_ + 1,
         rest.empty() ? "the end" : fmt::format("'{}'", Printable(rest, 20)),
         unbalanced ? "; the brackets are unbalanced" : "");
  }

  bool Accept(char c) {
    SkipBlanks();
    if (position_ == text_.size() || text_[position_] != c) return false;
    ++position_;
    return true;
  }

  void Expect(char c) {
    if (!Accept(c)) Unexpected(fmt::format("'{}'", c));
  }

  std::string_view PeekWord() {
    SkipBlanks();
    return text_.substr(position_, text_.find_first_of("(), \t", position_) - position_);
  }

  template <typename T>
  T Number(std::string_view what, double low, double high) {
    const std::string_view word = PeekWord();
    const std::optional<T> number = ParseNumber<T>(word);
    if (!number || !(*number >= low && *number <= high)) {
      Unexpected(std::is_integral_v<T> ? fmt::format("{} from {} to {}", what, low, high) : std::string(what));
    }
    position_ += word.size();
    return *number;
  }

  float Real() { return Number<float>("a finite number", -kLargestReal, kLargestReal); }
  int32_t Index(std::string_view what) { return Number<int32_t>(what, -kMaxTimeOffset, kMaxTimeOffset); }

  Descriptor Parse(int32_t depth) {
    if (depth > kMaxDescriptorDepth) FailOnDepth();
    const std::string_view word = PeekWord();
    if (DescribeNonAscii(word)) Unexpected("a node name in plain ASCII");
    if (!IsValidName(word)) {
      Unexpected(ParseNumber<int32_t>(word) ? "a node name (bare offsets are xconfig's shorthand)" : "a node name");
    }
    position_ += word.size();
    if (!Accept('(')) return {{.name = std::string(word)}};
    Descriptor result = ParseOperands(word, depth + 1);
    Expect(')');
    return result;
  }

  Descriptor ParseOperands(std::string_view op, int32_t depth) {
    if (op == "Offset" || op == "Round" || op == "ReplaceIndex") return ParseMap(op, depth);
    if (op == "Const" || op == "Scale") {
      const float value = Real();
      Expect(',');
      if (op == "Const")
        return {{.kind = Kind::kConst, .value = value, .dim = Number<int32_t>("a dimension", 1, kMaxDim)}};
      Descriptor parts = Parse(depth);
      for (Expression& part : parts) ScaleInPlace(value, part);
      return parts;
    }
    if (std::find(kOperators.begin(), kOperators.end(), op) == kOperators.end()) {
      Fail("unknown descriptor '{}'.{}", op, DidYouMean(op, kOperators));
    }
    std::vector<Descriptor> operands;
    operands.push_back(Parse(depth));
    if (op == "IfDefined") return Combined(Kind::kIfDefined, op, std::move(operands));
    if (op == "Failover") {
      Expect(',');
      operands.push_back(Parse(depth));
      return Combined(Kind::kFailover, op, std::move(operands));
    }
    while (Accept(',')) operands.push_back(Parse(depth));
    if (op != "Append") return Combined(op == "Sum" ? Kind::kSum : Kind::kSwitch, op, std::move(operands));
    Descriptor parts;
    for (Descriptor& operand : operands) std::move(operand.begin(), operand.end(), std::back_inserter(parts));
    return parts;
  }

  Descriptor ParseMap(std::string_view op, int32_t depth) {
    Descriptor parts = Parse(depth);
    Expect(',');
    Expression map;
    if (op == "Offset") {
      map = {.kind = Kind::kOffset, .number = Index("a time offset")};
      if (Accept(',')) map.x_offset = Index("an x offset");
    } else if (op == "Round") {
      map = {.kind = Kind::kRound, .number = Number<int32_t>("a period", 1, kMaxTimeOffset)};
    } else {
      map.kind = Accept('t') ? Kind::kReplaceT : Kind::kReplaceX;
      if (map.kind == Kind::kReplaceX && !Accept('x')) Unexpected("t or x");
      Expect(',');
      map.number = Index("an index");
    }
    for (Expression& part : parts) part = Mapped(map, std::move(part));
    return parts;
  }

  std::string_view text_;
  size_t position_ = 0;
};

}  // namespace

Descriptor ParseDescriptor(std::string_view text) { return Parser(text).ParseAll(); }

}  // namespace doppio::nnet3
