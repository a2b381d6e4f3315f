#include "cudamatrix/norm-coefficients.h"

#include <cmath>

#include "cudamatrix/device/norm-columns.h"
#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

constexpr int64_t kColumnCost = 8;

}  // namespace

void PoolMoments(ColumnMoments moments, int64_t rows, BatchMoments batch) {
  MapItems(std::ssize(batch.mean), kColumnCost,
           [=] DOPPIO_DEVICE(int64_t c) { cudamatrix::PoolColumn(moments, rows, batch, c); });
}

void TrainingTransform(NormSettings settings, BatchMoments batch, StoredMoments stored, RenormLimits limits,
                       NormTransform transform) {
  MapItems(settings.block_dim, kColumnCost, [=] DOPPIO_DEVICE(int64_t c) {
    cudamatrix::TransformColumn(settings, batch, stored, limits, transform, c);
  });
}

void TestTransform(NormSettings settings, StoredMoments stored, NormTransform transform) {
  MapItems(settings.block_dim, kColumnCost, [=] DOPPIO_DEVICE(int64_t c) {
    const cudamatrix::Normal normal = cudamatrix::StoredNormal(stored, settings.epsilon, c);
    cudamatrix::SetTransform(transform, c, settings.block_dim, normal.mean, settings.target_rms / normal.stddev, 0);
  });
}

void TrainingDerivTerms(NormSettings settings, BatchMoments batch, int64_t rows, ConstCuSubVector scale,
                        ConstCuSums sum, ConstCuSums dot, CuSubVector slope, CuSubVector intercept) {
  MapItems(settings.block_dim, kColumnCost, [=] DOPPIO_DEVICE(int64_t col) {
    cudamatrix::DeriveColumn(settings, batch, rows, scale, sum, dot, slope, intercept, col);
  });
}

void AccumulateMoments(BatchMoments batch, double weight, double decay, double epsilon, StoredMoments::Second form,
                       CuSums first, CuSums second) {
  MapItems(std::ssize(first), kColumnCost, [=] DOPPIO_DEVICE(int64_t c) {
    const double mean = batch.mean[c];
    const double variance = batch.variance[c] + (form == StoredMoments::Second::kRaw ? 0 : epsilon);
    first[c] = decay * first[c] + weight * mean;
    second[c] = decay * second[c] +
                weight * (form == StoredMoments::Second::kStddev ? std::sqrt(variance) : variance + mean * mean);
  });
}

void ReplaceNonFinite(StoredMoments stored, double epsilon, BatchMoments batch) {
  MapItems(std::ssize(batch.mean), 1, [=] DOPPIO_DEVICE(int64_t c) {
    if (std::isfinite(batch.mean[c] + batch.variance[c])) return;
    const cudamatrix::Normal normal = cudamatrix::StoredNormal(stored, epsilon, c);
    batch.mean[c] = normal.mean;
    batch.variance[c] = normal.stddev * normal.stddev - epsilon;
    batch.clipped[c] = 0;
  });
}

void CountClipped(BatchMoments batch, CuSums counts) {
  ReduceColumns({1, static_cast<int32_t>(batch.clipped.size()), 2}, {}, counts,
                [=] DOPPIO_DEVICE(int32_t, int32_t col, int32_t bit) {
                  return static_cast<float>((static_cast<int32_t>(batch.clipped[col]) >> bit) & 1);
                });
}

}  // namespace doppio::DOPPIO_BACKEND
