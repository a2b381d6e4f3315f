// Network outputs against their targets.
#pragma once

#include "cudamatrix/views.h"

namespace doppio {

struct SparseElement {
  int32_t col;
  float value;
};

// Row r has elements[row_begin[r]] up to elements[row_begin[r + 1]].
struct SparseRows {
  std::span<const int32_t> row_begin;
  std::span<const SparseElement> elements;
};

void AddTargetDot(SparseRows targets, ConstCuSubMatrix output, CuSums total);
double Dot(SparseRows targets, ConstCuSubMatrix output);
void Expand(SparseRows targets, CuSubMatrix dense);

// Sets, for each row: the column of the largest target, the row's sum of targets, and whether the output peaks there.
struct RowVerdict {
  int32_t label;
  float weight;
  bool correct;
};
void JudgeRows(ConstCuSubMatrix targets, ConstCuSubMatrix output, std::span<RowVerdict> verdicts);

}  // namespace doppio
