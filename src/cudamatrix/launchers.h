// The launchers that kernels are written on. A kernel is a lambda that captures views by value, and does not know which
// device runs it or in what order. This is the CPU's version; only files in src/cudamatrix include it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/threads.h"
#include "cudamatrix/cpu/rows.h"
#include "cudamatrix/views.h"

namespace doppio {

// Calls kernel(i) for i in [0, count). `cost` is roughly how many elements one call touches.
template <typename Kernel>
void MapItems(int64_t count, int64_t cost, Kernel kernel) {
  ParallelFor(count, cpu::GrainFor(cost), [&](int, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) kernel(i);
  });
}

// Calls kernel(frame, sequence) for every row.
template <typename Kernel>
void MapRows(Shape shape, Kernel kernel) {
  cpu::SplitRows(shape, [&](cpu::RowRange rows) {
    for (const cpu::RowIndex row : rows) kernel(row.frame, row.sequence);
  });
}

// Calls kernel(frame, sequence, col) for every element. A call may write only to its own element.
template <typename Kernel>
void Map(Shape shape, Kernel kernel) {
  MapRows(shape, [=](int32_t frame, int32_t sequence) {
#pragma omp simd
    for (int32_t col = 0; col < shape.cols; ++col) kernel(frame, sequence, col);
  });
}

// For every row, sums term(frame, sequence, col) over the columns, then calls finish(frame, sequence, col, sum) on
// each of them.
template <typename Term, typename Finish>
void ReduceRowsThenMap(Shape shape, Term term, Finish finish) {
  MapRows(shape, [=](int32_t frame, int32_t sequence) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int32_t col = 0; col < shape.cols; ++col) sum += term(frame, sequence, col);
#pragma omp simd
    for (int32_t col = 0; col < shape.cols; ++col) finish(frame, sequence, col, sum);
  });
}

// Adds term(frame, sequence, col) over the valid rows to sums[col].
template <typename Term>
void ReduceColumns(Shape shape, RowMask mask, CuSums sums, Term term) {
  cpu::SumColumns(shape, {&sums, 1}, [&](cpu::RowRange rows, float* partial) {
    for (const cpu::RowIndex row : rows) {
      if (!mask.Has(row.frame, row.sequence)) continue;
#pragma omp simd
      for (int32_t col = 0; col < shape.cols; ++col) partial[col] += term(row.frame, row.sequence, col);
    }
  });
}

// The sum of term(i) for i in [0, count), on the host.
template <typename Term>
double ReduceItems(int64_t count, int64_t cost, Term term) {
  return cpu::SumPieces(count, cpu::GrainFor(cost), [&](int64_t begin, int64_t end) {
    double sum = 0;
    for (int64_t i = begin; i < end; ++i) sum += term(i);
    return sum;
  });
}

}  // namespace doppio
