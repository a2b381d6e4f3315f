// The arithmetic per column between the passes of norm-block.h. Columns that are a multiple of the block dimension
// apart share their statistics.
#pragma once

#include "cudamatrix/norm-block.h"

namespace doppio {

struct NormSettings {
  int32_t block_dim = 0;
  double epsilon = 0;
  double target_rms = 1;
};

// Stored statistics in linear form, one value per column of a block. `first` is weight * mean.
struct StoredMoments {
  enum class Second {
    kRaw,          // weight * (variance + mean^2)
    kWithEpsilon,  // weight * (variance + epsilon + mean^2)
    kStddev,       // weight * sqrt(variance + epsilon)
  };

  double weight = 0;  // Not above 0: there are none, and the mean and deviation are 0 and 1.
  ConstCuSums first;
  ConstCuSums second;
  Second form = Second::kRaw;
};

struct RenormLimits {
  double r_max = 1;
  double d_max = 0;
};

// The minibatch's own statistics, per column of a block.
struct BatchMoments {
  CuSums mean;
  CuSums variance;
  CuSums clipped;  // 1 if r hit its limit, plus 2 if d did.
};

// Pools the blocks of `rows` rows.
void PoolMoments(ColumnMoments moments, int64_t rows, BatchMoments batch);

// y = target_rms * (r * (v - m) / s + d), with m and s from the minibatch, r = s / sigma and d = (m - mu) / sigma from
// the stored statistics, both within their limits.
void TrainingTransform(NormSettings settings, BatchMoments batch, StoredMoments stored, RenormLimits limits,
                       NormTransform transform);

// y = target_rms * (v - mu) / sigma
void TestTransform(NormSettings settings, StoredMoments stored, NormTransform transform);

// The terms of the derivative that come through m and s, from the sums of ComputeNormDerivSums.
void TrainingDerivTerms(NormSettings settings, BatchMoments batch, int64_t rows, ConstCuSubVector scale,
                        ConstCuSums sum, ConstCuSums dot, CuSubVector slope, CuSubVector intercept);

// For columns that share no statistics, in a minibatch that is not split. A GPU does each in the launch of its sums.
// The first is ComputeMoments, PoolMoments and TrainingTransform; the second ComputeNormDerivSums and
// TrainingDerivTerms.
void MeasureTransform(const NormBlock& block, ColumnMoments moments, NormSettings settings, BatchMoments batch,
                      StoredMoments stored, RenormLimits limits, NormTransform transform);
void MeasureDerivTerms(const NormBlock& block, ConstCuSubMatrix out_deriv, NormSettings settings, BatchMoments batch,
                       NormTransform transform, CuSums sum, CuSums dot, CuSubVector slope, CuSubVector intercept);

// first = decay * first + weight * mean, and second likewise in its form.
void AccumulateMoments(BatchMoments batch, double weight, double decay, double epsilon, StoredMoments::Second form,
                       CuSums first, CuSums second);

// Where a column's moments are NaN or infinite, puts the stored ones in their place, so that accumulating them changes
// nothing but the weight.
void ReplaceNonFinite(StoredMoments stored, double epsilon, BatchMoments batch);

// Adds the number of columns in which r was clipped to counts[0], and d to counts[1].
void CountClipped(BatchMoments batch, CuSums counts);

}  // namespace doppio
