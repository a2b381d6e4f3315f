#include "feat/online-cmvn.h"

#include <algorithm>

#include "base/error.h"
#include "feat/cmvn.h"

namespace doppio::feat {

void ApplyOnlineCmvn(const DoubleMatrix& global_stats, Matrix& features) {
  constexpr int32_t kWindow = 600;
  constexpr int32_t kGlobalFrames = 200;
  if (features.empty()) return;
  const int32_t dim = features.cols();
  WithContext("online CMVN", [&] { CheckCmvnStats(global_stats, dim); });
  const Matrix raw = features.rows() > kWindow ? features : Matrix();
  const double* global = global_stats.data();
  DoubleVector sums(dim);
  for (int32_t t = 0; t < features.rows(); ++t) {
    for (int32_t c = 0; t >= kWindow && c < dim; ++c) sums[c] -= raw(t - kWindow, c);
    const int32_t count = std::min(t + 1, kWindow);
    const int32_t borrowed = std::min(kWindow - count, kGlobalFrames);
    const double global_scale = borrowed / global[dim];
    const double inverse = 1.0 / (count + borrowed);
    float* row = features.Row(t).data();
#pragma omp simd
    for (int32_t c = 0; c < dim; ++c) {
      sums[c] += row[c];
      row[c] -= static_cast<float>((sums[c] + global_scale * global[c]) * inverse);
    }
  }
}

}  // namespace doppio::feat
