#include "io/range.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"

namespace doppio::io {
namespace {

constexpr int32_t kRowOvershoot = 3;

struct Interval {
  int32_t first = 0;
  int32_t count = 0;
};

Interval ParseInterval(std::string_view text, int32_t size, int32_t overshoot, std::string_view what) {
  if (text == ":") return {0, size};
  const std::vector<std::string_view> bounds = Split(text, ':');
  const std::optional<int32_t> first = bounds.size() == 2 ? ParseNumber<int32_t>(bounds[0]) : std::nullopt;
  const std::optional<int32_t> last = bounds.size() == 2 ? ParseNumber<int32_t>(bounds[1]) : std::nullopt;
  if (!first || !last || *first < 0 || *first > *last) {
    Fail("'{}' is not a range; expected first:last, counting from 0", Printable(text));
  }
  if (*first >= size || *last - overshoot >= size) Fail("the range {} goes beyond the {} {}", text, size, what);
  if (*last >= size) Warn("The range {} goes just beyond the {} {}, and is cut to fit", text, size, what);
  return {*first, std::min(*last, size - 1) - *first + 1};
}

template <typename Real>
void Cut(std::string_view range, BasicMatrix<Real>& matrix) {
  const size_t comma = range.find(',');
  const Interval rows = ParseInterval(range.substr(0, comma), matrix.rows(), kRowOvershoot, "rows of the matrix");
  const Interval cols = ParseInterval(comma == std::string_view::npos ? ":" : range.substr(comma + 1), matrix.cols(), 0,
                                      "columns of the matrix");
  BasicMatrix<Real> part(rows.count, cols.count);
  for (int32_t row = 0; row < rows.count; ++row) {
    std::copy_n(&matrix(rows.first + row, cols.first), cols.count, part.Row(row).data());
  }
  matrix = std::move(part);
}

}  // namespace

RangedName SplitRange(std::string_view name) {
  const size_t open = name.rfind('[');
  if (!name.ends_with(']') || open == std::string_view::npos || name.find(':', open) == std::string_view::npos) {
    return {std::string(name), ""};
  }
  return {std::string(name.substr(0, open)), std::string(name.substr(open + 1, name.size() - open - 2))};
}

void ApplyRange(std::string_view range, Matrix& matrix) { Cut(range, matrix); }
void ApplyRange(std::string_view range, DoubleMatrix& matrix) { Cut(range, matrix); }

void ApplyRange(std::string_view range, Vector& vector) {
  const Interval kept =
      ParseInterval(range, static_cast<int32_t>(vector.size()), kRowOvershoot, "values of the vector");
  vector = Vector(vector.begin() + kept.first, vector.begin() + kept.first + kept.count);
}

void ApplyRange(std::string_view range, GeneralMatrix& matrix) {
  Matrix dense = matrix.ToDense();
  ApplyRange(range, dense);
  matrix = std::move(dense);
}

}  // namespace doppio::io
