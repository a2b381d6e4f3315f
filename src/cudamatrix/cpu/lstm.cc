// The LSTM cell, vectorized by hand. The backward kernels compute the five units again, which costs far less than the
// layer's matrix products and saves keeping them.

#include "cudamatrix/lstm.h"

#include "cudamatrix/cpu/rows.h"
#include "cudamatrix/cpu/simd-targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cudamatrix/cpu/lstm.cc"
#include <hwy/foreach_target.h>

#include "cudamatrix/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

// Calls body(tag, j, c', i, f, u, o, v, c) on the cells from j. `m` holds the three masks.
template <typename Body>
HWY_INLINE void ForEachCell(const float* x, const float* m, const float* w, int64_t cells, const Body& body) {
  ForEachVector(cells, [&](auto d, int64_t j) HWY_ATTR {
    const auto at = [&](const float* row, int64_t block) HWY_ATTR { return hn::LoadU(d, row + block * cells + j); };
    const auto before = at(x, 4);
    const auto i = Logistic(d, hn::MulAdd(at(w, 0), before, at(x, 0)));
    const auto f = Logistic(d, hn::MulAdd(at(w, 1), before, at(x, 1)));
    const auto u = TanhKeepingNan(d, at(x, 2));
    const auto c = hn::MulAdd(hn::Mul(hn::Set(d, m[1]), f), before, hn::Mul(hn::Mul(hn::Set(d, m[0]), i), u));
    const auto o = Logistic(d, hn::MulAdd(at(w, 2), c, at(x, 3)));
    body(d, j, before, i, f, u, o, TanhKeepingNan(d, c), c);
  });
}

void LstmForwardRow(const float* x, const float* m, const float* w, int64_t cells, float* y) {
  ForEachCell(x, m, w, cells, [=](auto d, int64_t j, auto, auto, auto, auto, auto o, auto v, auto c) HWY_ATTR {
    hn::StoreU(c, d, y + j);
    hn::StoreU(hn::Mul(hn::Mul(hn::Set(d, m[2]), o), v), d, y + cells + j);
  });
}

// Writes dx; or, if that is null, adds to `sums`, which has the gradient, the values and the slopes, 5 * cells apart.
void LstmBackwardRow(const float* x, const float* m, const float* w, const float* repair, const float* g, int64_t cells,
                     float* dx, float* sums) {
  const auto backward = [=](auto d, int64_t j, auto before, auto i, auto f, auto u, auto o, auto v, auto c) HWY_ATTR {
    const auto at = [&](const float* row, int64_t block) HWY_ATTR { return hn::LoadU(d, row + block * cells + j); };
    const auto one = hn::Set(d, 1.0F);
    // From the derivative e of a unit's value s to that of its argument.
    const auto through = [&](int64_t unit, auto s, auto e) HWY_ATTR {
      const bool is_tanh = unit == 2 || unit == 4;
      const auto slope = is_tanh ? hn::NegMulAdd(s, s, one) : hn::Mul(s, hn::Sub(one, s));
      if (dx == nullptr) {
        AddTo(d, s, sums + (kLstmUnits + unit) * cells + j);
        AddTo(d, slope, sums + (2 * int64_t{kLstmUnits} + unit) * cells + j);
      }
      const auto strength = repair != nullptr ? at(repair, unit) : hn::Zero(d);
      return hn::NegMulAdd(strength, is_tanh ? s : hn::Sub(hn::Add(s, s), one), hn::Mul(slope, e));
    };
    const auto d_output = hn::Mul(hn::Set(d, m[2]), at(g, 1));
    const auto da_o = through(3, o, hn::Mul(d_output, v));
    const auto dc = hn::MulAdd(at(w, 2), da_o, hn::Add(at(g, 0), through(4, v, hn::Mul(d_output, o))));
    const auto d_new = hn::Mul(hn::Set(d, m[0]), dc);
    const auto d_kept = hn::Mul(hn::Set(d, m[1]), dc);
    const auto da_i = through(0, i, hn::Mul(d_new, u));
    const auto da_f = through(1, f, hn::Mul(d_kept, before));
    const auto da_c = through(2, u, hn::Mul(d_new, i));
    if (dx == nullptr) {
      AddTo(d, hn::Mul(da_i, before), sums + j);
      AddTo(d, hn::Mul(da_f, before), sums + cells + j);
      AddTo(d, hn::Mul(da_o, c), sums + 2 * cells + j);
      return;
    }
    hn::StoreU(da_i, d, dx + j);
    hn::StoreU(da_f, d, dx + cells + j);
    hn::StoreU(da_c, d, dx + 2 * cells + j);
    hn::StoreU(da_o, d, dx + 3 * cells + j);
    hn::StoreU(hn::MulAdd(at(w, 0), da_i, hn::MulAdd(at(w, 1), da_f, hn::Mul(d_kept, f))), d, dx + 4 * cells + j);
  };
  ForEachCell(x, m, w, cells, backward);
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio::cpu {

HWY_EXPORT(LstmForwardRow);
HWY_EXPORT(LstmBackwardRow);

namespace {

int32_t CellsOf(ConstCuSubVector peepholes) { return static_cast<int32_t>(peepholes.size()) / kLstmPeepholes; }

const float* MasksOf(ConstCuSubMatrix in, RowIndex row, int32_t cells) {
  static constexpr std::array<float, kLstmMasks> kNone{1, 1, 1};
  return in.cols() == kLstmUnits * cells ? kNone.data() : &in(row.frame, row.sequence, kLstmUnits * cells);
}

// A cell takes as long as copying dozens of numbers, so that even one step of a recurrence is worth dividing.
Shape WorkOf(ConstCuSubMatrix in) { return {in.frames(), in.sequences(), 4 * in.cols()}; }

}  // namespace

void LstmForward(ConstCuSubMatrix in, ConstCuSubVector peepholes, CuSubMatrix out) {
  const int32_t cells = CellsOf(peepholes);
  SplitRows(WorkOf(in), [&](RowRange rows) {
    const auto forward = HWY_DYNAMIC_DISPATCH(LstmForwardRow);
    for (const auto [f, n] : rows) {
      forward(in.Row(f, n), MasksOf(in, {f, n}, cells), peepholes.data(), cells, out.Row(f, n));
    }
  });
}

void LstmBackprop(ConstCuSubMatrix in, ConstCuSubVector peepholes, ConstCuSubVector repair, ConstCuSubMatrix out_deriv,
                  CuSubMatrix in_deriv) {
  const int32_t cells = CellsOf(peepholes);
  SplitRows(WorkOf(in), [&](RowRange rows) {
    const auto backward = HWY_DYNAMIC_DISPATCH(LstmBackwardRow);
    for (const auto [f, n] : rows) {
      backward(in.Row(f, n), MasksOf(in, {f, n}, cells), peepholes.data(), repair.empty() ? nullptr : repair.data(),
               out_deriv.Row(f, n), cells, in_deriv.Row(f, n), nullptr);
      for (int32_t col = kLstmUnits * cells; col < in.cols(); ++col) in_deriv(f, n, col) = 0;
    }
  });
}

void AddLstmSums(ConstCuSubMatrix in, ConstCuSubVector peepholes, ConstCuSubVector repair, ConstCuSubMatrix out_deriv,
                 RowMask mask, LstmSums sums) {
  const int32_t cells = CellsOf(peepholes);
  const std::array all{sums.gradient, sums.values, sums.slopes};
  SumColumns({in.frames(), in.sequences(), kLstmUnits * cells}, all, [&](RowRange rows, float* partial) {
    const auto backward = HWY_DYNAMIC_DISPATCH(LstmBackwardRow);
    for (const auto [f, n] : rows) {
      if (!mask.Has(f, n)) continue;
      backward(in.Row(f, n), MasksOf(in, {f, n}, cells), peepholes.data(), repair.empty() ? nullptr : repair.data(),
               out_deriv.Row(f, n), cells, nullptr, partial);
    }
  });
}

}  // namespace doppio::cpu
#endif
