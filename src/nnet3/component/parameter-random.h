#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>

#include "base/pinned.h"
#include "io/matrix.h"

namespace doppio {

// Initial parameters. It draws from glibc's generators in the order that Kaldi does, so that nnet3-init makes the same
// model from the same config and seed.
class ParameterRandom : Pinned {
 public:
  explicit ParameterRandom(int32_t seed);

  // A size that would not fit in memory is an Error.
  Matrix GaussianMatrix(int64_t rows, int64_t cols, float stddev);
  Vector GaussianVector(int32_t size, float mean, float stddev);

 private:
  std::array<int32_t, 32> table_{};
  random_data state_{};
};

}  // namespace doppio
