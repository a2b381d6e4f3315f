#include "cudamatrix/cpu/rows.h"

#include "base/integer-math.h"
#include "base/threads.h"
#include "cudamatrix/memory.h"

namespace doppio::cpu {

void SplitRows(Shape shape, FunctionRef<void(RowRange)> body) {
  if (shape.size() == 0) return;
  ParallelFor(shape.rows(), GrainFor(shape.cols), [&](int, int64_t begin, int64_t end) { body({shape, begin, end}); });
}

double SumPieces(int64_t count, int64_t grain, FunctionRef<double(int64_t, int64_t)> sum_of) {
  const int pieces = NumPieces(count, grain);
  if (pieces == 1) return sum_of(0, count);
  thread_local CuArray<double> storage;
  const std::span<double> sums = storage.Reserve(pieces);
  ParallelFor(count, grain, [&](int piece, int64_t begin, int64_t end) { sums[piece] = sum_of(begin, end); });
  double total = 0;
  for (const double sum : sums) total += sum;
  return total;
}

// No two threads share a cache line.
ShareSums::ShareSums(int shares, std::span<const CuSums> totals, size_t cols)
    : totals_(totals), cols_(cols), width_(RoundUp(totals.size() * cols, DeviceBytes::kAlignment / sizeof(float))) {
  thread_local CuArray<double> storage;
  values_ = storage.Reserve(shares * width_);
  std::fill(values_.begin(), values_.end(), 0.0);
}

void ShareSums::AddUp() const {
  for (size_t first = 0; first < values_.size(); first += width_) {
    for (size_t k = 0; k < totals_.size(); ++k) {
#pragma omp simd
      for (size_t col = 0; col < totals_[k].size(); ++col) totals_[k][col] += values_[first + k * cols_ + col];
    }
  }
}

void SumColumns(Shape shape, std::span<const CuSums> sums, FunctionRef<void(RowRange, float*)> add_rows) {
  if (shape.size() == 0) return;
  constexpr int64_t kRowsInSinglePrecision = 64;
  const int64_t grain = GrainFor(shape.cols);
  const int pieces = NumPieces(shape.rows(), grain);
  const ShareSums totals(pieces, sums, shape.cols);
  const size_t width = totals.width();
  thread_local CuArray<float> partial_storage;
  const std::span<float> partials = partial_storage.Reserve(pieces * width);

  ParallelFor(shape.rows(), grain, [&](int piece, int64_t begin, int64_t end) {
    double* total = totals.Of(piece);
    float* partial = &partials[piece * width];
    for (int64_t first = begin; first < end; first += kRowsInSinglePrecision) {
      std::fill_n(partial, width, 0.0F);
      add_rows({shape, first, std::min(first + kRowsInSinglePrecision, end)}, partial);
#pragma omp simd
      for (size_t i = 0; i < width; ++i) total[i] += partial[i];
    }
  });
  totals.AddUp();
}

}  // namespace doppio::cpu
