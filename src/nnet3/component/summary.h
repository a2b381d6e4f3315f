// The summaries in nnet3-info's output. Kaldi's scripts parse their shape.
#pragma once

#include <span>
#include <string>

#include "io/matrix.h"

namespace doppio::nnet3 {

// Percentiles, mean and deviation; or the values themselves if there are under ten.
std::string Summarize(DoubleVector values);

// The values between commas.
std::string ListValues(std::span<const double> values);

// ", name-rms=..."
std::string DescribeRms(std::string_view name, std::span<const float> values);

// ", name-min=..., name-max=..."
std::string DescribeRange(std::string_view name, const Vector& vector);

// ", name-rms=..., name-row-norms=[...], name-col-norms=[...]"
std::string DescribeMatrix(std::string_view name, const Matrix& matrix);

// ", name-{mean,stddev}=..."
std::string DescribeVector(std::string_view name, const Vector& vector);

}  // namespace doppio::nnet3
