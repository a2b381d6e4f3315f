#include "feat/online-cmvn.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "feat/cmvn.h"

namespace doppio::feat {

OnlineCmvn::OnlineCmvn(OnlineCmvnOptions options, DoubleMatrix global, DoubleMatrix speaker)
    : options_(std::move(options)), global_(std::move(global)), speaker_(std::move(speaker)) {}

void OnlineCmvn::Begin(int32_t dim) {
  WithContext("online CMVN", [&] { CheckCmvnStats(global_, dim); });
  if (options_.norm_vars && !options_.norm_means) Fail(ErrorKind::kBadSetting, "`norm_vars` needs `norm_means`");
  if (options_.norm_vars && global_.rows() == 1)
    Fail(ErrorKind::kBadSetting, "`norm_vars` needs variances, but the statistics have only one row");
  skipped_ = SkippedDims(options_.skip_dims, dim);
  own_ = borrowed_ = DoubleMatrix(options_.norm_vars ? 2 : 1, dim + 1);
}

// For a window that has `count` frames.
void OnlineCmvn::Borrow(int32_t count) {
  const int32_t dim = own_.cols() - 1;
  const double missing = options_.cmn_window - count;
  const double of_speaker =
      speaker_.empty() ? 0
                       : std::min<double>({missing, static_cast<double>(options_.speaker_frames), speaker_(0, dim)});
  const double of_all = std::min<double>(missing - of_speaker, options_.global_frames);
  const double scale = of_all / global_(0, dim);
  const std::span<double> borrowed = borrowed_.values();
  const double* global = global_.data();
#pragma omp simd
  for (size_t i = 0; i < borrowed.size(); ++i) borrowed[i] = scale * global[i];
  for (size_t i = 0; of_speaker > 0 && i < borrowed.size(); ++i)
    borrowed[i] += of_speaker / speaker_(0, dim) * speaker_.data()[i];
  borrowed[dim] = of_speaker + of_all;
}

void OnlineCmvn::Apply(Matrix& frames) {
  if (frames.empty()) return;
  const int32_t dim = frames.cols();
  if (frames_ == 0) Begin(dim);
  if (!options_.norm_means) return;
  const int32_t window = options_.cmn_window;
  window_.resize(std::min<int64_t>(frames_ + frames.rows(), window) * dim);
  double* sums = own_.data();
  const double* borrowed = borrowed_.data();
  for (int32_t r = 0; r < frames.rows(); ++r, ++frames_) {
    float* row = frames.Row(r).data();
    float* kept = &window_[frames_ % window * dim];  // Zeros, or the frame that leaves the window.
    const auto count = static_cast<int32_t>(std::min<int64_t>(frames_ + 1, window));
    if (frames_ < window) Borrow(count);
    const double inverse = 1.0 / (count + borrowed[dim]);
    for (int32_t c = 0; options_.norm_vars && c < dim; ++c)
      own_(1, c) += double{row[c]} * row[c] - double{kept[c]} * kept[c];
#pragma omp simd
    for (int32_t c = 0; c < dim; ++c) {
      sums[c] = sums[c] - kept[c] + row[c];
      kept[c] = row[c];
      row[c] -= static_cast<float>((sums[c] + borrowed[c]) * inverse);
    }
    for (int32_t c = 0; options_.norm_vars && c < dim; ++c) {
      const double mean = (sums[c] + borrowed[c]) * inverse;
      const double variance = (own_(1, c) + borrowed_(1, c)) * inverse - mean * mean;
      row[c] /= static_cast<float>(std::sqrt(std::max(variance, kVarianceFloor)));
    }
    for (int32_t c = 0; !options_.skip_dims.empty() && c < dim; ++c) row[c] = skipped_[c] ? kept[c] : row[c];
  }
}

}  // namespace doppio::feat
