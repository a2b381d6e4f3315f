// Making and rearranging the numbers of a record, in host memory.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "io/matrix.h"

namespace doppio::nnet3 {

template <typename To, typename From>
std::vector<To> Converted(const From& values) {
  return std::vector<To>(values.begin(), values.end());
}

// Zeros. More than one component may have, or than fit in memory, is an Error.
Matrix NewWeights(int64_t rows, int64_t cols);

Vector Concatenated(std::span<const float> first, std::span<const float> second);

// Returns its argument. An empty one is an Error.
const Vector& NotEmpty(const Vector& values);

// From [W b], which has at least one column.
void SplitOffBias(const Matrix& matrix, Matrix& weights, Vector& bias);

}  // namespace doppio::nnet3
