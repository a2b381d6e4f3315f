#include "cudamatrix/lf-mmi.h"

#include <algorithm>

#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {

void GatherSelected(ConstCuSubMatrix in, ColumnSelection selection, CuSubVector packed) {
  MapRowsInLanes(in.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    const ColumnSelection::Sequence sequence = selection.sequences[n];
    if (f >= sequence.num_frames) return;
    const int64_t first = sequence.first_value + int64_t{f} * sequence.num_columns;
    lanes.ForEach(sequence.num_columns,
                  [=](int32_t k) { packed[first + k] = in(f, n, selection.columns[sequence.first_column + k]); });
  });
}

void AddSelected(float scale, ConstCuSubVector row_weights, ConstCuSubVector packed, ColumnSelection selection,
                 CuSubMatrix out) {
  MapRowsInLanes(out.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    const ColumnSelection::Sequence sequence = selection.sequences[n];
    if (f >= sequence.num_frames) return;
    const int64_t first = sequence.first_value + int64_t{f} * sequence.num_columns;
    const float weight = scale * row_weights[int64_t{f} * out.sequences() + n];
    lanes.ForEach(sequence.num_columns, [=](int32_t k) {
      out(f, n, selection.columns[sequence.first_column + k]) += weight * packed[first + k];
    });
  });
}

void RegularizeChainDeriv(ConstCuSubMatrix y, float l2, float penalty, ConstCuSubVector row_weights,
                          CuSubMatrix deriv) {
  Map(y.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) {
    const float weight = row_weights[int64_t{f} * y.sequences() + n];
    const float value = y(f, n, c);
    const float excess = value - std::min(std::max(value, -kChainOutputLimit), +kChainOutputLimit);
    const float sum = deriv(f, n, c) - l2 * value - penalty * excess;
    deriv(f, n, c) = weight == 0 ? 0 : weight * sum;
  });
}

}  // namespace doppio::DOPPIO_BACKEND
