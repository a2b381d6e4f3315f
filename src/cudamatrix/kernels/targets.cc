#include "cudamatrix/targets.h"

#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {

void AddTargetDot(SparseRows targets, ConstCuSubMatrix output, CuSums total) {
  ReduceItems(output.rows(), 4, total, [=] DOPPIO_DEVICE(int64_t r) {
    double sum = 0;
    for (int32_t i = targets.row_begin[r]; i < targets.row_begin[r + 1]; ++i) {
      sum += double{targets.elements[i].value} * output.Row(r)[targets.elements[i].col];
    }
    return sum;
  });
}

void Expand(SparseRows targets, CuSubMatrix dense) {
  MapRowsInLanes(dense.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    const int64_t r = int64_t{f} * dense.sequences() + n;
    float* row = dense.Row(f, n);
    lanes.ForEach(dense.cols(), [=](int32_t c) { row[c] = 0; });
    lanes.Once([=] {  // A column may come twice.
      for (int32_t i = targets.row_begin[r]; i < targets.row_begin[r + 1]; ++i) {
        row[targets.elements[i].col] += targets.elements[i].value;
      }
    });
  });
}

void JudgeRows(ConstCuSubMatrix targets, ConstCuSubMatrix output, std::span<RowVerdict> verdicts) {
  const int32_t dim = output.cols();
  MapRowsInLanes(output.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    const auto first_peak = [=](const float* row) {
      const float peak = lanes.Max(dim, [=](int32_t c) { return row[c]; });
      return -lanes.Max(dim, [=](int32_t c) { return row[c] == peak ? -c : 1 - dim; });
    };
    const int32_t label = first_peak(targets.Row(f, n));
    const RowVerdict verdict{label, lanes.Sum(dim, [=](int32_t c) { return targets(f, n, c); }),
                             first_peak(output.Row(f, n)) == label};
    lanes.Once([=] { verdicts[int64_t{f} * output.sequences() + n] = verdict; });
  });
}

}  // namespace doppio::DOPPIO_BACKEND
