// The reducing launchers. Each block sums a share of the terms; the last one to finish sums their sums, in order.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "cudamatrix/cuda/blocks.h"

namespace doppio::cuda {

// Enough blocks to fill the largest card about twice.
inline constexpr int64_t kManyBlocks = 2048;

// A block takes kWarp columns of `share` rows, a warp to a row.
template <size_t kSums, typename Term, typename Finish>
struct ColumnShare {
  static constexpr uint32_t kSharedBytes = kSums * kBlock * sizeof(double);
  using Sums = std::array<double, kSums>;

  Shape shape;
  RowMask mask;
  uint32_t share;
  uint32_t shares;  // 0 if the sums are not wanted.
  volatile double* partial;
  uint32_t* arrivals;
  Term term;
  Finish finish;

  // Only the first warp gets the result.
  template <typename Own>
  __device__ static Sums OverWarps(const Own& own) {
    double* const shared = SharedMemory<double>() + threadIdx.x;
    for (size_t k = 0; k < kSums; ++k) shared[k * kBlock] = own[k];
    __syncthreads();
    Sums sums{};
#pragma unroll 1
    for (uint32_t warp = 0; threadIdx.x < kWarp && warp < kWarpsPerBlock; ++warp) {
      for (size_t k = 0; k < kSums; ++k) sums[k] += shared[k * kBlock + warp * kWarp];
    }
    return sums;
  }

  __device__ volatile double& Partial(uint32_t which, size_t k, int32_t col) const {
    return partial[(which * kSums + k) * shape.cols + col];
  }

  __device__ void operator()(uint32_t block) const {
    const uint32_t tiles = BlocksFor(shape.cols, kWarp);
    const uint32_t which = block / tiles;
    const uint32_t warp = threadIdx.x / kWarp;
    const auto col = static_cast<int32_t>(block % tiles * kWarp + threadIdx.x % kWarp);
    const bool inside = col < shape.cols;
    const uint32_t end = inside ? std::min(static_cast<uint32_t>(shape.rows()), (which + 1) * share) : 0;
    const Term held = term;  // In registers, even if the whole body is too large for them.
    decltype(term(0, 0, 0)) own{};
#pragma unroll 1
    for (uint32_t row = which * share + warp; row < end; row += kWarpsPerBlock) {
      const RowPlace place(shape, row);
      if (!mask.Has(place.frame, place.sequence)) continue;
      const auto terms = held(place.frame, place.sequence, col);
      for (size_t k = 0; k < kSums; ++k) own[k] += terms[k];
    }
    if (shares == 0) return;
    Sums sums = OverWarps(own);
    if (shares > 1) {
      for (size_t k = 0; k < kSums; ++k) {
        if (inside && warp == 0) Partial(which, k, col) = sums[k];
      }
      if (!ArrivesLast(&arrivals[block % tiles], shares)) return;
      sums = {};
#pragma unroll 1
      for (uint32_t other = warp; inside && other < shares; other += kWarpsPerBlock) {
        for (size_t k = 0; k < kSums; ++k) sums[k] += Partial(other, k, col);
      }
      sums = OverWarps(sums);
    }
    if (inside && warp == 0) finish(col, sums);
  }
};

// Sums term(frame, sequence, col), an array of kSums floats, over the valid rows. Then calls finish(col, sums) with
// an array of as many doubles, unless they are not wanted. The term is called once for each valid element, and may
// write to it.
template <size_t kSums, typename Term, typename Finish>
void SumColumns(Shape shape, RowMask mask, Term term, Finish finish, bool wanted = true) {
  constexpr int64_t kRowsInSinglePrecision = 32;
  const uint32_t tiles = BlocksFor(shape.cols, kWarp);
  const int64_t per_thread = shape.rows() * tiles / (kManyBlocks * kWarpsPerBlock);
  const auto share =
      static_cast<uint32_t>(std::clamp<int64_t>(per_thread, 16, kRowsInSinglePrecision) * kWarpsPerBlock);
  const uint32_t shares = std::max(BlocksFor(shape.rows(), share), 1U);
  const size_t partial = shares > 1 ? shares * kSums * shape.cols : 0;
  Launch(tiles * shares,
         ColumnShare<kSums, Term, Finish>{
             shape, mask, share, wanted ? shares : 0, ScratchArray<double>(Scratch::kPartialSums, partial).data(),
             ScratchArray<uint32_t>(Scratch::kArrivals, shares > 1 ? tiles : 0).data(), term, finish});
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

  __device__ void operator()(int32_t col, const std::array<double, 1>& sum) const { sums[col] += sum[0]; }
};

template <typename Term>
void ReduceColumns(Shape shape, RowMask mask, CuSums sums, Term term) {
  SumColumns<1>(shape, mask, OneTerm<Term>{term}, AddToSums{sums}, !sums.empty());
}

template <typename Term>
struct ItemShare {
  static constexpr uint32_t kSharedBytes = kWarpsPerBlock * sizeof(double);

  int64_t count;
  uint32_t blocks;
  volatile double* partial;
  uint32_t* arrivals;
  double* total;
  Term term;

  __device__ void operator()(uint32_t block) const {
    double sum = 0;
    for (int64_t i = int64_t{block} * kBlock + threadIdx.x; i < count; i += int64_t{blocks} * kBlock) sum += term(i);
    sum = BlockSum(sum, SharedMemory<double>());
    if (blocks > 1) {
      if (threadIdx.x == 0) partial[block] = sum;
      if (!ArrivesLast(arrivals, blocks)) return;
      sum = 0;
      for (uint32_t other = threadIdx.x; other < blocks; other += kBlock) sum += partial[other];
      sum = BlockSum(sum, SharedMemory<double>());
    }
    if (threadIdx.x == 0) *total += sum;
  }
};

template <typename Term>
void ReduceItems(int64_t count, int64_t /*cost*/, CuSums total, Term term) {
  const uint32_t blocks = std::min<uint32_t>(BlocksFor(count, 4 * kBlock), kManyBlocks);
  const size_t several = blocks > 1 ? 1 : 0;
  Launch(blocks,
         ItemShare<Term>{count, blocks, ScratchArray<double>(Scratch::kPartialSums, several * kManyBlocks).data(),
                         ScratchArray<uint32_t>(Scratch::kArrivals, several).data(), total.data(), term});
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
