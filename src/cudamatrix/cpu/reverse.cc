#include "cudamatrix/reverse.h"

#include "cudamatrix/cpu/rows.h"
#include "cudamatrix/cpu/simd-targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cudamatrix/cpu/reverse.cc"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "cudamatrix/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

constexpr int32_t kShortRow = 128;

// out(f, n) = in(source(f, n), n), or zeros where that is negative. A vector loop is a third faster than a call of
// memcpy for each row of 512.
template <typename Source>
HWY_INLINE void GatherRows(cpu::RowRange rows, ConstCuSubMatrix in, CuSubMatrix out, const Source& source) {
  for (const cpu::RowIndex row : rows) {
    const int32_t frame = source(row.frame, row.sequence);
    float* y = out.Row(row.frame, row.sequence);
    if (frame < 0) {
      std::fill_n(y, out.cols(), 0.0F);
      continue;
    }
    const float* x = in.Row(frame, row.sequence);
    // With unequal lengths the rows come from all over, and the hardware does not foresee short ones.
    const bool looks_ahead = out.cols() <= kShortRow && row.frame + 1 < out.frames();
    const float* next = looks_ahead ? in.Row(std::max(source(row.frame + 1, row.sequence), 0), row.sequence) : x;
    ForEachVector(out.cols(), [=](auto d, int64_t i) HWY_ATTR {
      hwy::Prefetch(next + i);
      hn::StoreU(hn::LoadU(d, x + i), d, y + i);
    });
  }
}

void ReverseRows(cpu::RowRange rows, Partners partners, const int32_t* frames, ConstCuSubMatrix in, CuSubMatrix out) {
  GatherRows(rows, in, out, [=](int32_t f, int32_t n) HWY_ATTR { return partners(frames[f], n, 0); });
}

void ReverseRowsBack(cpu::RowRange rows, Partners partners, const int32_t* places, ConstCuSubMatrix in,
                     CuSubMatrix out) {
  GatherRows(rows, in, out, [=](int32_t f, int32_t n) HWY_ATTR { return places[partners(f, n, 0)]; });
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio::cpu {

HWY_EXPORT(ReverseRows);
HWY_EXPORT(ReverseRowsBack);

void ReverseSequences(Partners partners, std::span<const int32_t> frames, ConstCuSubMatrix in, CuSubMatrix out) {
  SplitRows(out.shape(), [&](RowRange rows) {
    HWY_DYNAMIC_DISPATCH(ReverseRows)(rows, partners, frames.data(), in, out);
  });
}

void ReverseSequencesBackprop(Partners partners, std::span<const int32_t> places, ConstCuSubMatrix out_deriv,
                              CuSubMatrix in_deriv) {
  SplitRows(in_deriv.shape(), [&](RowRange rows) {
    HWY_DYNAMIC_DISPATCH(ReverseRowsBack)(rows, partners, places.data(), out_deriv, in_deriv);
  });
}

}  // namespace doppio::cpu
#endif
