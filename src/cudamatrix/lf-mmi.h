// The kernels of the LF-MMI objective. y is the network's output, and sequence n has lengths[n] frames; the rest is
// padding, whose values never matter.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "cudamatrix/memory.h"
#include "cudamatrix/views.h"

namespace doppio {

// The denominator clamps y to this magnitude, and a penalty keeps it there.
inline constexpr float kChainOutputLimit = 30;

struct DenominatorArc {
  int32_t state;  // At the other end.
  int32_t pdf;
  float probability;
};

// The arcs [begin, end) that enter, or leave, one state.
struct DenominatorFan {
  int32_t state;
  int32_t begin;
  int32_t end;
};

struct DenominatorEmission {
  int32_t from;
  int32_t to;
  float probability;
};

namespace cudamatrix {
struct GroupedDenominator;
}

struct DenominatorView {
  ConstCuSubVector initial;  // Sums to 1.
  std::span<const DenominatorArc> arcs;
  std::span<const DenominatorFan> entering;  // One for each state, in any order.
  std::span<const DenominatorFan> leaving;

  // The arcs once more: those of pdf p are from first_emission[p] up to first_emission[p + 1].
  std::span<const DenominatorEmission> emissions;
  std::span<const int32_t> first_emission;

  const cudamatrix::GroupedDenominator* grouped;  // The CPU has this in place of the arcs above, and a GPU has null.
};

// What a DenominatorView looks at.
class CuDenominator {
 public:
  CuDenominator() = default;
  CuDenominator(const std::vector<float>& initial, std::span<const DenominatorEmission> arcs,
                std::span<const int32_t> pdfs);

  DenominatorView View() const {
    return {initial_.View(),   arcs_.View(),           entering_.View(), leaving_.View(),
            emissions_.View(), first_emission_.View(), grouped_.get()};
  }

 private:
  CuVector initial_;
  CuArray<DenominatorArc> arcs_;
  CuArray<DenominatorFan> entering_;
  CuArray<DenominatorFan> leaving_;
  CuArray<DenominatorEmission> emissions_;
  CuArray<int32_t> first_emission_;
  std::shared_ptr<const cudamatrix::GroupedDenominator> grouped_;
};

// The leaky HMM. With x = exp(clamp(y)), pi the initial probabilities and alpha_0 = pi:
//   alpha'_t = alpha_t + leak * pi * sum(alpha_t),  alpha_t+1(j) = sum over arcs i -> j of alpha'_t(i) * p * x_t(pdf)
// Sets log_probs[n] = ln sum(alpha'_T). Unless deriv is empty, sets it to scale times the posteriors of the pdfs, and
// to 0 on padding.
void DenominatorForwardBackward(DenominatorView graph, float leak, ConstCuSubMatrix y, std::span<const int32_t> lengths,
                                CuSums log_probs, float scale, CuSubMatrix deriv, Arena& scratch);

// The few columns that each sequence's numerator uses. Their values are packed sequence by sequence, then frame by
// frame.
struct ColumnSelection {
  struct Sequence {
    int64_t first_value;
    int32_t first_column;
    int32_t num_columns;
    int32_t num_frames;
  };
  std::span<const Sequence> sequences;
  std::span<const int32_t> columns;  // Distinct within a sequence.
};

void GatherSelected(ConstCuSubMatrix in, ColumnSelection selection, CuSubVector packed);

// out += scale * row_weights[row] * packed
void AddSelected(float scale, ConstCuSubVector row_weights, ConstCuSubVector packed, ColumnSelection selection,
                 CuSubMatrix out);

// deriv = row_weights[row] * (deriv - l2 * y - penalty * (y - clamp(y))), and exactly 0 where the weight is 0.
void RegularizeChainDeriv(ConstCuSubMatrix y, float l2, float penalty, ConstCuSubVector row_weights, CuSubMatrix deriv);

}  // namespace doppio
