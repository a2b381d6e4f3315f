#include "nnet3/graph/descriptor.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>

namespace doppio::nnet3 {
namespace {

using Kind = Expression::Kind;

std::string ListOf(const std::vector<Expression>& expressions) {
  std::string text;
  for (const Expression& expression : expressions) text += (text.empty() ? "" : ", ") + ToString(expression);
  return text;
}

}  // namespace

std::string ToString(const Expression& e) {
  const std::string args = ListOf(e.args);
  switch (e.kind) {
    case Kind::kName:
      return e.value == 1 ? e.name : fmt::format("Scale({:g}, {})", e.value, e.name);
    case Kind::kOffset:
      if (e.x_offset != 0) return fmt::format("Offset({}, {}, {})", args, e.number, e.x_offset);
      return fmt::format("Offset({}, {})", args, e.number);
    case Kind::kRound:
      return fmt::format("Round({}, {})", args, e.number);
    case Kind::kReplaceT:
      return fmt::format("ReplaceIndex({}, t, {})", args, e.number);
    case Kind::kReplaceX:
      return fmt::format("ReplaceIndex({}, x, {})", args, e.number);
    case Kind::kSwitch:
      return fmt::format("Switch({})", args);
    case Kind::kConst:
      return fmt::format("Const({:g}, {})", e.value, e.dim);
    case Kind::kSum:
      return fmt::format("Sum({})", args);
    case Kind::kFailover:
      return fmt::format("Failover({})", args);
    case Kind::kIfDefined:
      break;
  }
  return fmt::format("IfDefined({})", args);
}

std::string ToString(const Descriptor& descriptor) {
  return descriptor.size() == 1 ? ToString(descriptor[0]) : fmt::format("Append({})", ListOf(descriptor));
}

void ForEachExpression(Descriptor& descriptor, FunctionRef<void(Expression&)> visit) {
  for (Expression& expression : descriptor) {
    ForEachExpression(expression.args, visit);
    visit(expression);
  }
}

void ForEachExpression(const Descriptor& descriptor, FunctionRef<void(const Expression&)> visit) {
  for (const Expression& expression : descriptor) {
    ForEachExpression(expression.args, visit);
    visit(expression);
  }
}

int64_t Modulus(const Descriptor& descriptor) {
  int64_t modulus = 1;
  for (const Expression& e : descriptor) {
    int64_t own = 1;  // As in Kaldi, what is inside Round and ReplaceIndex does not count.
    if (e.kind == Kind::kRound) {
      own = e.number;
    } else if (e.kind != Kind::kReplaceT && e.kind != Kind::kReplaceX) {
      own = std::lcm(Modulus(e.args), e.kind == Kind::kSwitch ? std::ssize(e.args) : 1);
    }
    constexpr int64_t kCap = std::numeric_limits<int32_t>::max();
    modulus = std::min(std::lcm(modulus, std::min(own, kCap)), kCap);
  }
  return modulus;
}

}  // namespace doppio::nnet3
