// The LSTM cell, a thread to a cell. The backward kernels compute the five units again rather than keep them.

#include "cudamatrix/lstm.h"

#include <array>
#include <cmath>

#include "cudamatrix/cuda/launchers.h"
#include "cudamatrix/cuda/scalars.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

enum Unit : int32_t { kI, kF, kU, kO, kV };

constexpr int32_t CellsOf(ConstCuSubVector peepholes) {
  return static_cast<int32_t>(peepholes.size()) / kLstmPeepholes;
}

constexpr Shape CellShape(ConstCuSubMatrix in, ConstCuSubVector peepholes) {
  return {in.frames(), in.sequences(), CellsOf(peepholes)};
}

struct Cell {
  __device__ Cell(ConstCuSubMatrix in, ConstCuSubVector peepholes, int32_t f, int32_t n, int32_t j) {
    const int32_t cells = CellsOf(peepholes);
    const float* x = in.Row(f, n);
    for (int32_t k = 0; k < kLstmMasks; ++k) m[k] = in.cols() > kLstmUnits * cells ? x[kLstmUnits * cells + k] : 1;
    for (int32_t k = 0; k < kLstmPeepholes; ++k) w[k] = peepholes[k * cells + j];
    before = x[4 * cells + j];
    s[kI] = Logistic(x[j] + w[0] * before);
    s[kF] = Logistic(x[cells + j] + w[1] * before);
    s[kU] = std::tanh(x[2 * cells + j]);
    c = m[1] * s[kF] * before + m[0] * s[kI] * s[kU];
    s[kO] = Logistic(x[3 * cells + j] + w[2] * c);
    s[kV] = std::tanh(c);
  }

  static constexpr bool IsTanh(int32_t unit) { return unit == kU || unit == kV; }
  constexpr float Slope(int32_t unit) const { return IsTanh(unit) ? 1 - s[unit] * s[unit] : s[unit] * (1 - s[unit]); }

  // The derivative of the cell's five inputs, from that of its output row.
  __device__ std::array<float, kLstmUnits> Backward(const float* g, ConstCuSubVector repair, int32_t cells,
                                                    int32_t j) const {
    const auto through = [&](int32_t unit, float deriv) {
      const float strength = repair.empty() ? 0 : repair[unit * cells + j];
      return Slope(unit) * deriv - strength * (IsTanh(unit) ? s[unit] : 2 * s[unit] - 1);
    };
    const float d_output = m[2] * g[cells + j];
    const float da_o = through(kO, d_output * s[kV]);
    const float dc = g[j] + w[2] * da_o + through(kV, d_output * s[kO]);
    const float da_i = through(kI, m[0] * dc * s[kU]);
    const float da_f = through(kF, m[1] * dc * before);
    return {da_i, da_f, through(kU, m[0] * dc * s[kI]), da_o, w[0] * da_i + w[1] * da_f + m[1] * dc * s[kF]};
  }

  std::array<float, kLstmMasks> m;
  std::array<float, kLstmPeepholes> w;
  std::array<float, kLstmUnits> s;
  float before;
  float c;
};

}  // namespace

void LstmForward(ConstCuSubMatrix in, ConstCuSubVector peepholes, CuSubMatrix out) {
  const auto forward = [=] __device__(int32_t f, int32_t n, int32_t j) {
    const Cell cell(in, peepholes, f, n, j);
    out(f, n, j) = cell.c;
    out(f, n, CellsOf(peepholes) + j) = cell.m[2] * cell.s[kO] * cell.s[kV];
  };
  Map(CellShape(in, peepholes), forward, 1);
}

void LstmBackprop(ConstCuSubMatrix in, ConstCuSubVector peepholes, ConstCuSubVector repair, ConstCuSubMatrix out_deriv,
                  CuSubMatrix in_deriv) {
  const int32_t cells = CellsOf(peepholes);
  const auto backward = [=] __device__(int32_t f, int32_t n, int32_t j) {
    const auto dx = Cell(in, peepholes, f, n, j).Backward(out_deriv.Row(f, n), repair, cells, j);
    for (int32_t k = 0; k < kLstmUnits; ++k) in_deriv(f, n, k * cells + j) = dx[k];
    if (j != 0) return;
    for (int32_t col = kLstmUnits * cells; col < in.cols(); ++col) in_deriv(f, n, col) = 0;
  };
  Map(CellShape(in, peepholes), backward, 1);
}

void AddLstmSums(ConstCuSubMatrix in, ConstCuSubVector peepholes, ConstCuSubVector repair, ConstCuSubMatrix out_deriv,
                 RowMask mask, LstmSums sums) {
  constexpr int32_t kValues = kLstmPeepholes;
  constexpr int32_t kSlopes = kValues + kLstmUnits;
  constexpr size_t kSums = kSlopes + kLstmUnits;
  const int32_t cells = CellsOf(peepholes);
  SumColumns<kSums>(
      CellShape(in, peepholes), mask,
      [=] __device__(int32_t f, int32_t n, int32_t j) {
        const Cell cell(in, peepholes, f, n, j);
        const auto dx = cell.Backward(out_deriv.Row(f, n), repair, cells, j);
        std::array<float, kSums> terms{dx[0] * cell.before, dx[1] * cell.before, dx[3] * cell.c};
        for (int32_t unit = 0; unit < kLstmUnits; ++unit) {
          terms[kValues + unit] = cell.s[unit];
          terms[kSlopes + unit] = cell.Slope(unit);
        }
        return terms;
      },
      [=] __device__(int32_t j, const std::array<double, kSums>& total) {
        for (int32_t k = 0; k < kLstmPeepholes; ++k) {
          if (!sums.gradient.empty()) sums.gradient[k * cells + j] += total[k];
        }
        for (int32_t unit = 0; unit < kLstmUnits; ++unit) {
          if (!sums.values.empty()) sums.values[unit * cells + j] += total[kValues + unit];
          if (!sums.slopes.empty()) sums.slopes[unit * cells + j] += total[kSlopes + unit];
        }
      });
}

}  // namespace doppio::DOPPIO_BACKEND
