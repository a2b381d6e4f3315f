#include "nnet3/component/parameter-random.h"

#include <cmath>
#include <numbers>

#include "nnet3/component/values.h"

namespace doppio {

ParameterRandom::ParameterRandom(int32_t seed) {
  initstate_r(static_cast<unsigned>(seed), reinterpret_cast<char*>(table_.data()), sizeof(table_), &state_);
}

Matrix ParameterRandom::GaussianMatrix(int64_t rows, int64_t cols, float stddev) {
  Matrix matrix = nnet3::NewWeights(rows, cols);
  constexpr unsigned kSeedShift = 27437;
  int32_t draw = 0;
  random_r(&state_, &draw);
  unsigned seed = static_cast<unsigned>(draw) + kSeedShift;
  const auto uniform = [&] { return static_cast<float>((rand_r(&seed) + 1.0) / (RAND_MAX + 2.0)); };

  for (int32_t r = 0; r < rows; ++r) {
    for (int32_t c = 0; c < cols; c += 2) {  // The Box-Muller transform gives two at a time.
      const float radius = stddev * std::sqrt(-2 * std::log(uniform()));
      const auto angle = static_cast<float>(2 * std::numbers::pi * uniform());
      matrix(r, c) = radius * std::cos(angle);
      if (c + 1 < cols) matrix(r, c + 1) = radius * std::sin(angle);
    }
  }
  return matrix;
}

Vector ParameterRandom::GaussianVector(int32_t size, float mean, float stddev) {
  const Matrix row = GaussianMatrix(1, size, stddev);
  Vector vector(row.values().begin(), row.values().end());
  for (float& value : vector) value += mean;
  return vector;
}

}  // namespace doppio
