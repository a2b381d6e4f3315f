#include "nnet3/component/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "nnet3/component/values.h"

namespace doppio::nnet3 {
namespace {

std::string Brief(double value) {
  const double size = std::abs(value);
  if (size >= 10 && size < 10000) return fmt::format("{:.0f}", value);
  if (size >= 0.995) return fmt::format("{:.1f}", value);
  return size >= 0.01 ? fmt::format("{:.2f}", value) : fmt::format("{:.1g}", value);
}

std::pair<double, double> MeanAndStddev(const DoubleVector& values) {
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    sum += value;
    squares += value * value;
  }
  const auto count = static_cast<double>(values.size());
  return {sum / count, std::sqrt(std::max(squares / count - sum * sum / (count * count), 0.0))};
}

}  // namespace

std::string Summarize(DoubleVector values) {
  constexpr size_t kFewestForPercentiles = 10;
  if (values.size() < kFewestForPercentiles) {
    std::string text = "[ ";
    for (const double value : values) text += Brief(value) + " ";
    return text + "]";
  }
  const auto [mean, stddev] = MeanAndStddev(values);
  std::sort(values.begin(), values.end(),
            [](double a, double b) { return !std::isnan(a) && (std::isnan(b) || a < b); });
  std::string text = "[percentiles(0,1,2,5 10,20,50,80,90 95,98,99,100)=(";
  for (const size_t percent : {0, 1, 2, 5, 10, 20, 50, 80, 90, 95, 98, 99, 100}) {
    if (percent > 0) text += percent == 10 || percent == 95 ? ' ' : ',';
    text += Brief(values[percent * (values.size() - 1) / 100]);
  }
  return text + fmt::format("), mean={:.3g}, stddev={:.3g}]", mean, stddev);
}

std::string DescribeMatrix(std::string_view name, const Matrix& matrix) {
  DoubleVector rows(matrix.rows());
  DoubleVector cols(matrix.cols());
  double total = 0;
  for (int32_t r = 0; r < matrix.rows(); ++r) {
    for (int32_t c = 0; c < matrix.cols(); ++c) {
      const double square = double{matrix(r, c)} * matrix(r, c);
      rows[r] += square;
      cols[c] += square;
      total += square;
    }
  }
  for (double& norm : rows) norm = std::sqrt(norm);
  for (double& norm : cols) norm = std::sqrt(norm);
  return fmt::format(", {0}-rms={1:.4g}, {0}-row-norms={2}, {0}-col-norms={3}", name,
                     std::sqrt(total / static_cast<double>(matrix.values().size())), Summarize(rows), Summarize(cols));
}

std::string DescribeVector(std::string_view name, const Vector& vector) {
  const auto [mean, stddev] = MeanAndStddev(Converted<double>(vector));
  return fmt::format(", {}-{{mean,stddev}}={:.4g},{:.4g}", name, mean, stddev);
}

}  // namespace doppio::nnet3
