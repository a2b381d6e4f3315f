// The CPU's version of cudamatrix/launchers.h.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "base/threads.h"
#include "cudamatrix/cpu/rows.h"
#include "cudamatrix/views.h"

#define DOPPIO_BACKEND cpu
#define DOPPIO_DEVICE

namespace doppio::cpu {

struct Lanes {
  template <typename Body>
  void ForEach(int32_t count, Body body) const {
#pragma omp simd
    for (int32_t i = 0; i < count; ++i) body(i);
  }

  template <typename Body>
  void Once(Body body) const {
    body();
  }

  void Copy(const float* from, int32_t count, float* to) const { std::copy_n(from, count, to); }

  template <typename Term>
  auto Sum(int32_t count, Term term) const {
    decltype(term(0)) sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int32_t i = 0; i < count; ++i) sum += term(i);
    return sum;
  }

  template <typename Term>
  auto Max(int32_t count, Term term) const {
    auto largest = std::numeric_limits<decltype(term(0))>::lowest();
    for (int32_t i = 0; i < count; ++i) largest = std::max(largest, term(i));
    return largest;
  }
};

template <typename Kernel>
void MapItems(int64_t count, int64_t cost, Kernel kernel) {
  ParallelFor(count, GrainFor(cost), [&](int, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) kernel(i);
  });
}

template <typename Kernel>
void MapRows(Shape shape, Kernel kernel) {
  SplitRows(shape, [&](RowRange rows) {
    for (const RowIndex row : rows) kernel(row.frame, row.sequence);
  });
}

template <typename Kernel>
void MapRowsInLanes(Shape shape, Kernel kernel) {
  MapRows(shape, [=](int32_t frame, int32_t sequence) { kernel(frame, sequence, Lanes()); });
}

template <typename Prepare, typename Kernel>
void PrepareThenMapRows(Shape shape, int64_t cost, Prepare prepare, Kernel kernel) {
  MapItems(shape.sequences, cost, [=](int64_t sequence) { prepare(static_cast<int32_t>(sequence), Lanes()); });
  MapRowsInLanes(shape, kernel);
}

template <typename Kernel>
void Map(Shape shape, Kernel kernel) {
  MapRows(shape, [=](int32_t frame, int32_t sequence) {
#pragma omp simd
    for (int32_t col = 0; col < shape.cols; ++col) kernel(frame, sequence, col);
  });
}

template <typename Term>
void ReduceColumns(Shape shape, RowMask mask, CuSums sums, Term term) {
  SumColumns(shape, {&sums, 1}, [&](RowRange rows, float* partial) {
    for (const RowIndex row : rows) {
      if (!mask.Has(row.frame, row.sequence)) continue;
#pragma omp simd
      for (int32_t col = 0; col < shape.cols; ++col) partial[col] += term(row.frame, row.sequence, col);
    }
  });
}

template <typename Term>
void ReduceElements(Shape shape, RowMask mask, CuSums total, Term term) {
  if (shape.size() == 0) return;
  total[0] += SumPieces(shape.rows(), GrainFor(shape.cols), [&](int64_t begin, int64_t end) {
    double sum = 0;
    for (const RowIndex row : RowRange(shape, begin, end)) {
      if (!mask.Has(row.frame, row.sequence)) continue;
      sum += Lanes().Sum(shape.cols, [&](int32_t col) -> double { return term(row.frame, row.sequence, col); });
    }
    return sum;
  });
}

template <typename Term>
void ReduceItems(int64_t count, int64_t cost, CuSums total, Term term) {
  total[0] += SumPieces(count, GrainFor(cost), [&](int64_t begin, int64_t end) {
    double sum = 0;
    for (int64_t i = begin; i < end; ++i) sum += term(i);
    return sum;
  });
}

}  // namespace doppio::cpu
