// Self-attention over J positions around each frame. A head's input is [key, value, query, position bias (J)], and its
// output [attended value, weights (J) if output_weights].
#pragma once

#include <cstdint>
#include <span>

#include "cudamatrix/views.h"

namespace doppio {

struct AttentionLayout {
  static constexpr int32_t kNoFrame = -1;

  int32_t heads = 1;
  int32_t key_dim = 0;
  int32_t value_dim = 0;
  int32_t positions = 0;     // J
  int32_t own_position = 0;  // The one whose frame gives the query.
  float key_scale = 1;
  bool output_weights = true;

  std::span<const int32_t> inputs;   // For each output frame and position, the input frame or kNoFrame.
  std::span<const int32_t> outputs;  // For each input frame and position, the output frame that sees it there, if any.

  constexpr int32_t query_col() const { return key_dim + value_dim; }
  constexpr int32_t bias_col() const { return query_col() + key_dim; }
  constexpr int32_t head_input_dim() const { return bias_col() + positions; }
  constexpr int32_t head_output_dim() const { return value_dim + (output_weights ? positions : 0); }
};

// `weights` has the output's rows and heads * J columns. A missing frame has a key and value of 0, and is not masked.
void Attend(AttentionLayout layout, ConstCuSubMatrix in, CuSubMatrix weights, CuSubMatrix out);

// `score_derivs` is scratch space of the weights' shape.
void AttendBackprop(AttentionLayout layout, ConstCuSubMatrix in, ConstCuSubMatrix weights, ConstCuSubMatrix out_deriv,
                    CuSubMatrix score_derivs, CuSubMatrix in_deriv);

// Adds each head's entropy over the valid rows.
void AddEntropies(int32_t positions, ConstCuSubMatrix weights, RowMask mask, CuSums sums);

}  // namespace doppio
