// The LSTM cell. With C cells, an input row is [a_i, a_f, a_c, a_o, c'], each of size C, where c' is the previous cell.
// Three dropout masks m_i, m_f, m_o may follow; otherwise they are 1. The peepholes are the rows w_i, w_f, w_o.
//
//   i = sigmoid(a_i + w_i c')     f = sigmoid(a_f + w_f c')     u = tanh(a_c)
//   c = m_f f c' + m_i i u        o = sigmoid(a_o + w_o c)      v = tanh(c)         output row = [c, m_o o v]
//
// Statistics and self-repair have C values for each of the five units i, f, u, o and v, in that order.
#pragma once

#include <array>

#include "cudamatrix/views.h"

namespace doppio {

inline constexpr int32_t kLstmUnits = 5;
inline constexpr int32_t kLstmPeepholes = 3;
inline constexpr int32_t kLstmMasks = 3;

void LstmForward(ConstCuSubMatrix in, ConstCuSubVector peepholes, CuSubMatrix out);

// `repair` is empty, or adds repair * (1 - 2s) to the derivative of a sigmoid's argument, and -repair * s to that of a
// tanh's, where s is the unit's value. The masks get a derivative of 0.
void LstmBackprop(ConstCuSubMatrix in, ConstCuSubVector peepholes, ConstCuSubVector repair, ConstCuSubMatrix out_deriv,
                  CuSubMatrix in_deriv);

struct LstmSums {
  CuSums gradient;  // Of the peepholes.
  CuSums values;
  CuSums slopes;
};

// Adds over the valid rows.
void AddLstmSums(ConstCuSubMatrix in, ConstCuSubVector peepholes, ConstCuSubVector repair, ConstCuSubMatrix out_deriv,
                 RowMask mask, LstmSums sums);

struct LstmRepairRule {
  std::array<float, kLstmUnits> thresholds;  // On the mean slope.
  std::array<float, kLstmUnits> scales;
};

// Sets repair to the unit's scale where slope_sums / (count + 1) is below its threshold, and else to 0. Unless `shares`
// is empty, adds to it for each unit `weight` times the share of such cells.
void ChooseLstmRepairs(ConstCuSums slope_sums, double count, LstmRepairRule rule, CuSubVector repair, double weight = 0,
                       CuSums shares = {});

}  // namespace doppio
