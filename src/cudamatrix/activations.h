// Nonlinearities. An output may be exactly an input. NaN passes through all of them.
#pragma once

#include "cudamatrix/views.h"

namespace doppio {

enum class Activation { kRectifier, kSigmoid, kTanh, kSoftmax, kLogSoftmax };

void Activate(Activation activation, ConstCuSubMatrix in, CuSubMatrix out);

// The derivative with respect to the input, from the output y and its derivative. `repair` is empty, or adds in each
// column: repair (rectifier), repair * (1 - 2y) (sigmoid) or -repair * y (tanh).
void ActivationBackprop(Activation activation, ConstCuSubMatrix out, ConstCuSubMatrix out_deriv,
                        ConstCuSubVector repair, CuSubMatrix in_deriv);

// Adds the column sums of dy/dx, for the rectifier, sigmoid or tanh.
void AddSlopeSums(Activation activation, ConstCuSubMatrix out, RowMask mask, CuSums sums);

struct RepairRule {
  int32_t block_dim;  // Columns that are a multiple of this apart are judged together.
  double lower;       // Limits on a column's sum of dy/dx.
  double upper;
  float strength;
};

// Sets repair to +strength in columns at or below the lower limit, -strength in those above the upper, and else 0.
// Adds the number of such columns in a block to num_repaired[0].
void ChooseRepairs(ConstCuSums slope_sums, RepairRule rule, CuSubVector repair, CuSums num_repaired);

// Scales each row to a root mean square of target_rms. If out has one more column, that gets the log of the row's rms.
void NormalizeRows(ConstCuSubMatrix in, float target_rms, CuSubMatrix out);
void NormalizeRowsBackprop(ConstCuSubMatrix in, float target_rms, ConstCuSubMatrix out_deriv, CuSubMatrix in_deriv);

}  // namespace doppio
