// The reducing launchers. Each block sums a share of the terms; if there are several, a second launch sums their sums.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "cudamatrix/cuda/blocks.h"

namespace doppio::cuda {

// Enough blocks to fill the largest card about twice.
inline constexpr int64_t kManyBlocks = 2048;

// A block takes kWarp columns of `share` rows, a warp to a row. It calls finish(which share, col, sums).
template <size_t kSums, typename Term, typename Finish>
__global__ void __launch_bounds__(kBlock, kLeastBlocks)
    SumColumnShares(Shape shape, RowMask mask, uint32_t share, Term term, Finish finish) {
  const uint32_t tiles = BlocksFor(shape.cols, kWarp);
  const uint32_t which = blockIdx.x / tiles;
  const auto col = static_cast<int32_t>(blockIdx.x % tiles * kWarp + threadIdx.x);
  const uint32_t end = col < shape.cols ? std::min(static_cast<uint32_t>(shape.rows()), (which + 1) * share) : 0;
  decltype(term(0, 0, 0)) own{};
  for (uint32_t row = which * share + threadIdx.y; row < end; row += kWarpsPerBlock) {
    const RowPlace place(shape, row);
    if (!mask.Has(place.frame, place.sequence)) continue;
    const auto terms = term(place.frame, place.sequence, col);
    for (size_t k = 0; k < kSums; ++k) own[k] += terms[k];
  }
  double* const shared = SharedMemory<double>() + threadIdx.x;
  for (size_t k = 0; k < kSums; ++k) shared[k * kBlock + threadIdx.y * kWarp] = own[k];
  __syncthreads();
  if (threadIdx.y != 0 || col >= shape.cols) return;
  std::array<double, kSums> sums{};
#pragma unroll 1
  for (uint32_t warp = 0; warp < kWarpsPerBlock; ++warp) {
    for (size_t k = 0; k < kSums; ++k) sums[k] += shared[k * kBlock + warp * kWarp];
  }
  finish(which, col, sums);
}

// One value per share and column: as a `finish` it stores them, and as a `term` it reads them.
template <size_t kSums>
struct ColumnShares {
  using Sums = std::array<double, kSums>;

  Sums* sums;
  int64_t cols;

  __device__ void operator()(uint32_t which, int32_t col, const Sums& own) const { sums[which * cols + col] = own; }
  __device__ Sums operator()(int32_t, int32_t which, int32_t col) const { return sums[which * cols + col]; }
};

template <typename Finish>
struct LastShare {
  Finish finish;

  template <typename Sums>
  __device__ void operator()(uint32_t, int32_t col, const Sums& sums) const {
    finish(col, sums);
  }
};

// Sums term(frame, sequence, col), an array of kSums floats, over the valid rows. Then calls finish(col, sums) with
// an array of as many doubles. The term is called once for each valid element, and may write to it.
template <size_t kSums, typename Term, typename Finish>
void SumColumns(Shape shape, RowMask mask, Term term, Finish finish) {
  if (shape.cols == 0) return;
  constexpr int64_t kRowsInSinglePrecision = 32;
  const uint32_t tiles = BlocksFor(shape.cols, kWarp);
  const int64_t per_thread = shape.rows() * tiles / (kManyBlocks * kWarpsPerBlock);
  const int64_t least = shape.rows() <= 16 * kWarpsPerBlock ? 16 : 2;  // Few rows are not worth a second launch.
  const auto share = static_cast<uint32_t>(std::clamp(per_thread, least, kRowsInSinglePrecision) * kWarpsPerBlock);
  const uint32_t shares = BlocksFor(shape.rows(), share);
  const Geometry one{tiles, {kWarp, kWarpsPerBlock}, kSums * kBlock * sizeof(double)};
  if (shares <= 1)
    return Launch(SumColumnShares<kSums, Term, LastShare<Finish>>, one, shape, mask, share, term, {finish});

  using Shares = ColumnShares<kSums>;
  const Shares partial{ScratchArray<typename Shares::Sums>(Scratch::kPartialSums, size_t{shares} * shape.cols).data(),
                       shape.cols};
  Launch(SumColumnShares<kSums, Term, Shares>, {tiles * shares, one.threads, one.shared_bytes}, shape, mask, share,
         term, partial);
  Launch(SumColumnShares<kSums, Shares, LastShare<Finish>>, one, {1, static_cast<int32_t>(shares), shape.cols}, {},
         shares, partial, {finish});
}

template <typename Term>
struct OneTerm {
  Term term;

  __device__ std::array<float, 1> operator()(int32_t frame, int32_t sequence, int32_t col) const {
    return {static_cast<float>(term(frame, sequence, col))};
  }
};

struct AddToSums {
  CuSums sums;

  __device__ void operator()(int32_t col, const std::array<double, 1>& sum) const {
    if (!sums.empty()) sums[col] += sum[0];
  }
};

template <typename Term>
void ReduceColumns(Shape shape, RowMask mask, CuSums sums, Term term) {
  SumColumns<1>(shape, mask, OneTerm<Term>{term}, AddToSums{sums});
}

// A single block adds to out[0]; one of many sets out[its number].
template <typename Term>
__global__ void __launch_bounds__(kBlock, kLeastBlocks) SumItems(int64_t count, Term term, double* out) {
  double sum = 0;
  for (int64_t i = int64_t{blockIdx.x} * kBlock + threadIdx.x; i < count; i += int64_t{gridDim.x} * kBlock)
    sum += term(i);
  sum = BlockSum(sum, SharedMemory<double>());
  if (threadIdx.x == 0) out[blockIdx.x] = gridDim.x == 1 ? out[0] + sum : sum;
}

struct StoredTerm {
  const double* terms;

  __device__ double operator()(int64_t i) const { return terms[i]; }
};

template <typename Term>
void ReduceItems(int64_t count, int64_t /*cost*/, CuSums total, Term term) {
  if (count == 0) return;
  const uint32_t blocks = std::min<uint32_t>(BlocksFor(count, 4 * kBlock), kManyBlocks);
  const Geometry one{1, kBlock, kWarpsPerBlock * sizeof(double)};
  if (blocks == 1) return Launch(SumItems<Term>, one, count, term, total.data());
  double* const partial = ScratchArray<double>(Scratch::kPartialSums, blocks).data();
  Launch(SumItems<Term>, {blocks, one.threads, one.shared_bytes}, count, term, partial);
  Launch(SumItems<StoredTerm>, one, blocks, {partial}, total.data());
}

// An item is one lane's part of a segment of a row, so that a warp reads neighbouring elements.
template <typename Term>
struct SegmentTerm {
  static constexpr int32_t kSegment = 16 * kWarp;

  Shape shape;
  RowMask mask;
  uint32_t segments;  // Per row.
  Term term;

  __device__ double operator()(int64_t item) const {
    const auto segment = static_cast<uint32_t>(item / kWarp);
    const RowPlace place(shape, segment / segments);
    if (!mask.Has(place.frame, place.sequence)) return 0;
    const auto first = static_cast<int32_t>(segment % segments) * kSegment;
    const int32_t end = first + std::min(shape.cols - first, +kSegment);
    decltype(term(0, 0, 0)) sum = 0;
    for (int32_t col = first + item % kWarp; col < end; col += kWarp) sum += term(place.frame, place.sequence, col);
    return sum;
  }
};

template <typename Term>
void ReduceElements(Shape shape, RowMask mask, CuSums total, Term term) {
  const uint32_t segments = BlocksFor(shape.cols, SegmentTerm<Term>::kSegment);
  ReduceItems(shape.rows() * segments * kWarp, 1, total, SegmentTerm<Term>{shape, mask, segments, term});
}

}  // namespace doppio::cuda
