#include "nnet3/component/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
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

// The variance of nearly equal values, such as the row norms of a semi-orthogonal matrix, is of the size of rounding
// errors, and so is the mean of an output layer's bias. To print Kaldi's digits for them, these two sums round as
// OpenBLAS does with AVX2.

// Neighbours are added in single precision, and the pairs in double.
float SumInPairs(std::span<const float> values) {
  double sum = 0;
  for (size_t i = 0; i < values.size(); i += 2) sum += i + 1 < values.size() ? values[i] + values[i + 1] : values[i];
  return static_cast<float>(sum);
}

// 32 running sums in single precision, which are added pairwise, and then the remaining values.
float SumOfSquares(std::span<const float> values) {
  constexpr size_t kLanes = 32;
  const size_t whole = values.size() / kLanes * kLanes;
  std::array<float, kLanes> lanes{};
  for (size_t i = 0; i < whole; ++i) lanes[i % kLanes] = std::fma(values[i], values[i], lanes[i % kLanes]);
  for (const size_t distance : {4, 8, 16, 1, 2}) {
    for (size_t i = 0; i < kLanes; ++i) {
      if ((i & distance) == 0) lanes[i] += lanes[i + distance];
    }
  }
  double sum = lanes[0];
  for (const float value : values.subspan(whole)) sum += value * value;
  return static_cast<float>(sum);
}

// Where rounding makes the variance negative, Kaldi prints "-nan" and we print 0.
std::pair<float, float> MeanAndStddev(std::span<const float> values) {
  const auto count = static_cast<float>(values.size());
  const float mean = SumInPairs(values) / count;
  const float variance = SumOfSquares(values) / count - std::fma(mean, mean, 0.0F);  // The product is rounded alone.
  return {mean, std::sqrt(std::max(variance, 0.0F))};
}

}  // namespace

std::string Summarize(DoubleVector values) {
  constexpr size_t kFewestForPercentiles = 10;
  if (values.size() < kFewestForPercentiles) {
    std::string text = "[ ";
    for (const double value : values) text += Brief(value) + " ";
    return text + "]";
  }
  const auto [mean, stddev] = MeanAndStddev(Converted<float>(values));
  std::sort(values.begin(), values.end(),
            [](double a, double b) { return !std::isnan(a) && (std::isnan(b) || a < b); });
  std::string text = "[percentiles(0,1,2,5 10,20,50,80,90 95,98,99,100)=(";
  for (const size_t percent : {0, 1, 2, 5, 10, 20, 50, 80, 90, 95, 98, 99, 100}) {
    if (percent > 0) text += percent == 10 || percent == 95 ? ' ' : ',';
    text += Brief(values[percent * (values.size() - 1) / 100]);
  }
  return text + fmt::format("), mean={:.3g}, stddev={:.3g}]", mean, stddev);
}

std::string ListValues(std::span<const double> values) {
  std::string text;
  for (const double value : values) text += fmt::format("{}{:g}", text.empty() ? "" : ",", value);
  return text;
}

std::string DescribeRms(std::string_view name, std::span<const float> values) {
  double squares = 0;
  for (const double value : values) squares += value * value;
  return fmt::format(", {}-rms={:.4g}", name, std::sqrt(squares / static_cast<double>(values.size())));
}

std::string DescribeRange(std::string_view name, const Vector& vector) {
  const auto [least, most] = std::minmax_element(vector.begin(), vector.end());
  return fmt::format(", {0}-min={1:g}, {0}-max={2:g}", name, *least, *most);
}

std::string DescribeMatrix(std::string_view name, const Matrix& matrix) {
  DoubleVector rows(matrix.rows());
  DoubleVector cols(matrix.cols());
  for (int32_t r = 0; r < matrix.rows(); ++r) {
    rows[r] = std::sqrt(SumOfSquares(matrix.Row(r)));
    for (int32_t c = 0; c < matrix.cols(); ++c) cols[c] += double{matrix(r, c)} * matrix(r, c);
  }
  for (double& norm : cols) norm = std::sqrt(norm);
  return DescribeRms(name, matrix.values()) +
         fmt::format(", {0}-row-norms={1}, {0}-col-norms={2}", name, Summarize(rows), Summarize(cols));
}

std::string DescribeVector(std::string_view name, const Vector& vector) {
  const auto [mean, stddev] = MeanAndStddev(vector);
  return fmt::format(", {}-{{mean,stddev}}={:.4g},{:.4g}", name, mean, stddev);
}

}  // namespace doppio::nnet3
