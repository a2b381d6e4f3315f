#include "cudamatrix/cpu/row-passes.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "cudamatrix/cpu/simd-targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cudamatrix/cpu/row-passes.cc"
#include <hwy/foreach_target.h>

#include "cudamatrix/cpu/typed-row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

template <bool kAnyType, bool kSquared>
void SumRowsOf(ConstCuSubMatrix matrix, cpu::RowRange rows, double* sums) {
  cpu::ForEachFewRows(rows, {}, [&](std::span<const cpu::RowIndex> block) HWY_ATTR {
    std::array<TypedRow<kAnyType, const float>, cpu::kFewRows> in;
    for (size_t r = 0; r < block.size(); ++r) in[r] = RowOf<kAnyType>(matrix, block[r]);
    const size_t size = block.size();
    ForEachVector(matrix.cols(), [&](auto d, int64_t i) HWY_ATTR {
      auto sum = hn::Zero(d);
#pragma GCC unroll 4
      for (size_t r = 0; r < size; ++r) {
        const auto value = in[r].Load(d, i);
        sum = hn::Add(sum, kSquared ? hn::Mul(value, value) : value);
      }
      AddToDoubles(d, sum, sums + i);
    });
  });
}

void SumRowsHere(ConstCuSubMatrix matrix, cpu::RowRange rows, bool squared, double* sums) {
  if (matrix.is_bf16()) return (squared ? SumRowsOf<true, true> : SumRowsOf<true, false>)(matrix, rows, sums);
  (squared ? SumRowsOf<false, true> : SumRowsOf<false, false>)(matrix, rows, sums);
}

template <bool kAnyType>
double SumSquaresOf(ConstCuSubMatrix matrix, cpu::RowRange rows, RowMask mask) {
  double sum = 0;
  for (const cpu::RowIndex index : rows) {
    if (!mask.Has(index.frame, index.sequence)) continue;
    sum += SumVectors(matrix.cols(), [row = RowOf<kAnyType>(matrix, index)](auto d, int64_t i) HWY_ATTR {
      const auto value = row.Load(d, i);
      return hn::Mul(value, value);
    });
  }
  return sum;
}

double SumSquaresOfRowsHere(ConstCuSubMatrix matrix, cpu::RowRange rows, RowMask mask) {
  return (matrix.is_bf16() ? SumSquaresOf<true> : SumSquaresOf<false>)(matrix, rows, mask);
}

void LoadRowsAsBf16Here(ConstCuSubMatrix matrix, cpu::RowRange rows, uint16_t* out, int64_t stride) {
  for (const cpu::RowIndex index : rows) {
    const float* from = matrix.Row(index.frame, index.sequence);
    if (matrix.is_bf16()) {
      std::memcpy(out, from, matrix.cols() * sizeof(uint16_t));
    } else {
      ForEachVector(matrix.cols(), [=](auto d, int64_t i) HWY_ATTR { StoreBf16(d, hn::LoadU(d, from + i), out + i); });
    }
    out += stride;
  }
}

void WidenHere(const uint16_t* values, CuSubVector out) {
  ForEachVector(std::ssize(out), [=](auto d, int64_t i) HWY_ATTR { hn::StoreU(LoadBf16(d, values + i), d, &out[i]); });
}

void StoreRowsHere(const float* values, ConstCuSubVector bias, bool add, cpu::RowRange rows, CuSubMatrix out) {
  for (const cpu::RowIndex index : rows) {
    ForEachVector(out.cols(), [=, row = RowOf(out, index)](auto d, int64_t i) HWY_ATTR {
      const auto base = add ? row.Load(d, i) : bias.empty() ? hn::Zero(d) : hn::LoadU(d, bias.data() + i);
      row.Store(d, hn::Add(hn::LoadU(d, values + i), base), i);
    });
    values += out.cols();
  }
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio::cpu {

HWY_EXPORT(SumRowsHere);
HWY_EXPORT(SumSquaresOfRowsHere);
HWY_EXPORT(LoadRowsAsBf16Here);
HWY_EXPORT(WidenHere);
HWY_EXPORT(StoreRowsHere);

void SumRows(ConstCuSubMatrix matrix, RowRange rows, bool squared, double* sums) {
  HWY_DYNAMIC_DISPATCH(SumRowsHere)(matrix, rows, squared, sums);
}

double SumSquaresOfRows(ConstCuSubMatrix matrix, RowRange rows, RowMask mask) {
  return HWY_DYNAMIC_DISPATCH(SumSquaresOfRowsHere)(matrix, rows, mask);
}

void LoadRowsAsBf16(ConstCuSubMatrix matrix, RowRange rows, uint16_t* out, int64_t stride) {
  HWY_DYNAMIC_DISPATCH(LoadRowsAsBf16Here)(matrix, rows, out, stride);
}

void Widen(const uint16_t* values, CuSubVector out) { HWY_DYNAMIC_DISPATCH(WidenHere)(values, out); }

void StoreRows(const float* values, ConstCuSubVector bias, bool add, RowRange rows, CuSubMatrix out) {
  HWY_DYNAMIC_DISPATCH(StoreRowsHere)(values, bias, add, rows, out);
}

}  // namespace doppio::cpu
#endif
