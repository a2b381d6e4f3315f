// The passes of batch (re)normalization, with its usual neighbours fused in:
//
//   v = rectify ? max(x, 0) : x        y = ((v - center) * scale + offset) * dropout + bypass_scale * bypass
//
// Each direction is one pass of sums, a little arithmetic per column (norm-coefficients.h), and one pass that writes.
#pragma once

#include "cudamatrix/views.h"

namespace doppio {

struct NormBlock {
  ConstCuSubMatrix in;
  RowMask mask;
  bool rectify = false;
  ConstCuSubMatrix dropout;  // Empty, or one frame that stands for all.
};

// One value per column.
struct ColumnMoments {
  CuSums sum;       // of v
  CuSums squares;   // of v^2
  CuSums positive;  // How often v > 0.
};

// Sets the moments, over the valid rows. They stay accurate when the mean is far larger than the deviation.
void ComputeMoments(const NormBlock& block, ColumnMoments moments);

struct NormTransform {
  CuSubVector center;
  CuSubVector scale;
  CuSubVector offset;
};

// The bypass may be empty. out may be exactly block.in.
void ApplyNorm(const NormBlock& block, NormTransform transform, float bypass_scale, ConstCuSubMatrix bypass,
               CuSubMatrix out);

// With g = out_deriv * dropout, sets the column sums of g and of g * (v - center) over the valid rows.
void ComputeNormDerivSums(const NormBlock& block, ConstCuSubVector center, ConstCuSubMatrix out_deriv, CuSums sum,
                          CuSums dot);

// dv = scale * g + slope * (v - center) + intercept
struct NormDerivTransform {
  ConstCuSubVector center;
  ConstCuSubVector scale;
  ConstCuSubVector slope;
  ConstCuSubVector intercept;
  ConstCuSubVector repair;  // Empty, or added to dx.
};

// Writes dx, which may be exactly block.in or out_deriv, in the valid rows. Adds the column sums of dv^2 to
// deriv_squares, unless that is empty.
void NormBackprop(const NormBlock& block, NormDerivTransform transform, ConstCuSubMatrix out_deriv,
                  CuSubMatrix in_deriv, CuSums deriv_squares);

}  // namespace doppio
