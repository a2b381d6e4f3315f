// Affine transforms of patches of a row: convolutions and block-diagonal transforms. They are products of views, so no
// patch is ever copied.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cudamatrix/views.h"

namespace doppio {

// Where one block of output columns takes its input from. It lives in host memory.
struct Patch {
  static constexpr int32_t kZeros = -1;

  struct Run {
    int32_t first = 0;  // A column of the spliced input, or kZeros.
    int32_t count = 0;
  };

  std::vector<Run> runs;  // Side by side, they are as wide as the weights.
  int32_t first_row = 0;  // Of the weights and the bias; the block takes as many as it has columns.

  // Appends columns, as part of the last run if they continue it.
  void Add(int32_t first, int32_t count);
};

using Patches = std::span<const Patch>;

// How many columns the `zeros` of the calls below must have. That is one frame, with as many sequences as the input.
int32_t WidestZeros(Patches patches);

// Block p of out = (patch p of the input) * (its weights)^T + its bias.
void PatchForward(Patches patches, Spliced in, ConstCuSubMatrix zeros, ConstCuSubMatrix weights, ConstCuSubVector bias,
                  CuSubMatrix out);

// Adds the derivative with respect to the piece of the input that begins at first_col.
void AddPatchBackward(Patches patches, ConstCuSubMatrix out_deriv, ConstCuSubMatrix weights, int32_t first_col,
                      CuSubMatrix in_deriv);

// Adds the gradient with respect to the weights.
void AddPatchGradient(Patches patches, ConstCuSubMatrix out_deriv, Spliced in, ConstCuSubMatrix zeros,
                      CuSubMatrix gradient);

// For matrices of one frame.
void CopyTransposed(ConstCuSubMatrix in, CuSubMatrix out);

}  // namespace doppio
