#include "cudamatrix/norm-coefficients.h"

namespace doppio::cpu {

void MeasureTransform(const NormBlock& block, ColumnMoments moments, NormSettings settings, BatchMoments batch,
                      StoredMoments stored, RenormLimits limits, NormTransform transform) {
  doppio::ComputeMoments(block, moments);
  doppio::PoolMoments(moments, block.mask.CountIn(block.in.shape()), batch);
  doppio::TrainingTransform(settings, batch, stored, limits, transform);
}

void MeasureDerivTerms(const NormBlock& block, ConstCuSubMatrix out_deriv, NormSettings settings, BatchMoments batch,
                       NormTransform transform, CuSums sum, CuSums dot, CuSubVector slope, CuSubVector intercept) {
  doppio::ComputeNormDerivSums(block, transform.center, out_deriv, sum, dot);
  doppio::TrainingDerivTerms(settings, batch, block.mask.CountIn(block.in.shape()), transform.scale, sum, dot, slope,
                             intercept);
}

}  // namespace doppio::cpu
