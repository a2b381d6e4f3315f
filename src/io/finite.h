// Finding NaN and infinity where data enters.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "io/matrix.h"

namespace doppio {

// The position of the first value that is NaN or infinite.
std::optional<size_t> FindNonFinite(std::span<const float> values);

// "NaN at frame 3, column 7" or "an infinite value (-inf) at ...", counting from 0.
std::string DescribeNonFinite(float value, int64_t row, int64_t col);

// The same for the first such value of a matrix.
std::optional<std::string> DescribeNonFinite(const Matrix& matrix);

// Fails with "found <description>".
void CheckFinite(const Matrix& matrix);

}  // namespace doppio
