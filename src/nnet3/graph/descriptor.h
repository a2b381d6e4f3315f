// Descriptors say where a node's input comes from. They are kept in Kaldi's normal form, which is also what is written:
//
//   descriptor = part | Append(part, ...)
//   part       = map | Const(a, dim) | Sum(part, part) | Failover(part, part) | IfDefined(part)
//   map        = name | Scale(a, name) | Offset(map, t[, x]) | Round(map, k) | ReplaceIndex(map, t|x, v)
//              | Switch(map, ...)
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/function-ref.h"

namespace doppio::nnet3 {

struct Expression {
  enum class Kind { kName, kOffset, kRound, kReplaceT, kReplaceX, kSwitch, kConst, kSum, kFailover, kIfDefined };

  Kind kind = Kind::kName;
  std::vector<Expression> args;
  std::string name;
  float value = 1;     // The scale of a name, or the value of a Const.
  int32_t number = 0;  // The time offset, the period of Round, or the new index.
  int32_t x_offset = 0;
  int32_t depth = 1;

  // Set for a Const when parsed, and for all when the network is linked. A name then stands for the columns from
  // first_col of an input or component node, so that dim-range nodes need no further thought.
  int32_t dim = 0;
  int32_t node = -1;
  int32_t first_col = 0;

  bool IsMap() const { return kind < Kind::kConst; }
};

// The parts stand side by side.
using Descriptor = std::vector<Expression>;

inline constexpr int32_t kMaxDescriptorDepth = 1000;

Descriptor ParseDescriptor(std::string_view text);
std::string ToString(const Descriptor& descriptor);
std::string ToString(const Expression& expression);

// Visits every expression, operands before what holds them.
void ForEachExpression(Descriptor& descriptor, FunctionRef<void(Expression&)> visit);
void ForEachExpression(const Descriptor& descriptor, FunctionRef<void(const Expression&)> visit);

// The least period in t of the descriptor's behaviour.
int64_t Modulus(const Descriptor& descriptor);

}  // namespace doppio::nnet3
