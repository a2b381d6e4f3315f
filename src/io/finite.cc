#include "io/finite.h"

#include <bit>
#include <cmath>

#include "base/error.h"

namespace doppio {

std::optional<size_t> FindNonFinite(std::span<const float> values) {
  // An exponent of all ones carries into the sign bit. Blocks of a fixed size without branches vectorize.
  constexpr size_t kBlock = 64;
  constexpr uint32_t kExponent = 0x7F800000;
  constexpr uint32_t kExponentUnit = 0x00800000;
  size_t i = 0;
  for (; i + kBlock <= values.size(); i += kBlock) {
    uint32_t carries = 0;
    for (size_t j = 0; j < kBlock; ++j) carries |= (std::bit_cast<uint32_t>(values[i + j]) & kExponent) + kExponentUnit;
    if (carries >> 31 != 0) break;
  }
  for (; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) return i;
  }
  return std::nullopt;
}

std::string DescribeNonFinite(float value, int64_t row, int64_t col) {
  const std::string what = std::isnan(value) ? "NaN" : fmt::format("an infinite value ({})", value);
  return fmt::format("{} at frame {}, column {}", what, row, col);
}

std::optional<std::string> DescribeNonFinite(const Matrix& matrix) {
  const std::optional<size_t> found = FindNonFinite(matrix.values());
  if (!found) return std::nullopt;
  const auto position = static_cast<int64_t>(*found);
  return DescribeNonFinite(matrix.values()[*found], position / matrix.cols(), position % matrix.cols());
}

void CheckFinite(const Matrix& matrix) {
  if (const std::optional<std::string> fault = DescribeNonFinite(matrix)) Fail("found {}", *fault);
}

}  // namespace doppio
