#include "cudamatrix/targets.h"

#include <numeric>

#include "cudamatrix/launchers.h"

namespace doppio {

double Dot(SparseRows targets, ConstCuSubMatrix output) {
  return ReduceItems(output.rows(), 4, [=](int64_t r) {
    double sum = 0;
    for (int32_t i = targets.row_begin[r]; i < targets.row_begin[r + 1]; ++i) {
      sum += double{targets.elements[i].value} * output.Row(r)[targets.elements[i].col];
    }
    return sum;
  });
}

void Expand(SparseRows targets, CuSubMatrix dense) {
  MapItems(dense.rows(), dense.cols(), [=](int64_t r) {
    float* row = dense.Row(r);
    std::fill_n(row, dense.cols(), 0.0F);
    for (int32_t i = targets.row_begin[r]; i < targets.row_begin[r + 1]; ++i) {
      row[targets.elements[i].col] += targets.elements[i].value;
    }
  });
}

void JudgeRows(ConstCuSubMatrix targets, ConstCuSubMatrix output, std::span<RowVerdict> verdicts) {
  const int32_t dim = output.cols();
  const auto peak = [=](const float* row) { return static_cast<int32_t>(std::max_element(row, row + dim) - row); };
  MapItems(output.rows(), dim, [=](int64_t r) {
    const int32_t label = peak(targets.Row(r));
    verdicts[r] = {label, std::accumulate(targets.Row(r), targets.Row(r) + dim, 0.0F), peak(output.Row(r)) == label};
  });
}

}  // namespace doppio
