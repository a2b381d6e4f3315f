#include "cudamatrix/cpu/row-passes.h"

#include <algorithm>
#include <array>

#include "cudamatrix/cpu/simd-targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cudamatrix/cpu/row-passes.cc"
#include <hwy/foreach_target.h>

#include "cudamatrix/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

constexpr int64_t kRowsInSinglePrecision = 32;

void SumRowsHere(ConstCuSubMatrix matrix, cpu::RowRange rows, bool squared, double* sums) {
  constexpr int64_t kCols = 1024;
  alignas(64) std::array<float, kCols> partial;
  for (int64_t col = 0; col < matrix.cols(); col += kCols) {
    const int64_t cols = std::min(kCols, matrix.cols() - col);
    for (auto next = rows.begin(); next.left > 0;) {
      std::fill_n(partial.begin(), cols, 0.0F);
      for (int64_t r = 0; r < kRowsInSinglePrecision && next.left > 0; ++r, ++next) {
        const float* row = matrix.Row(next.row.frame, next.row.sequence) + col;
        ForEachVector(cols, [&](auto d, int64_t i) HWY_ATTR {
          const auto value = hn::LoadU(d, row + i);
          AddTo(d, squared ? hn::Mul(value, value) : value, &partial[i]);
        });
      }
#pragma omp simd
      for (int64_t i = 0; i < cols; ++i) sums[col + i] += partial[i];
    }
  }
}

double SumSquaresOfRowsHere(ConstCuSubMatrix matrix, cpu::RowRange rows, RowMask mask) {
  double sum = 0;
  for (const cpu::RowIndex index : rows) {
    if (!mask.Has(index.frame, index.sequence)) continue;
    sum += SumVectors(matrix.cols(), [row = matrix.Row(index.frame, index.sequence)](auto d, int64_t i) HWY_ATTR {
      const auto value = hn::LoadU(d, row + i);
      return hn::Mul(value, value);
    });
  }
  return sum;
}

// In the upper half. Highway's own conversion truncates.
HWY_INLINE uint32_t Bf16Bits(float value) {
  const auto bits = __builtin_bit_cast(uint32_t, value);
  const uint32_t rounded = bits + 0x7FFFU + ((bits >> 16U) & 1U);
  return ((bits & 0x7FFFFFFFU) > 0x7F800000U ? 0x7FC00000U : rounded) & 0xFFFF0000U;
}

void RoundRowsHere(ConstCuSubMatrix matrix, cpu::RowRange rows, CuSubMatrix out) {
  const int64_t cols = matrix.cols();
  for (const cpu::RowIndex index : rows) {
    const float* from = matrix.Row(index.frame, index.sequence);
    float* to = out.Row(index.frame, index.sequence);
#pragma omp simd
    for (int64_t i = 0; i < cols; ++i) to[i] = __builtin_bit_cast(float, Bf16Bits(from[i]));
  }
}

void ConvertRowsHere(ConstCuSubMatrix matrix, cpu::RowRange rows, uint16_t* out, int64_t stride) {
  const int64_t cols = matrix.cols();
  for (const cpu::RowIndex index : rows) {
    const float* from = matrix.Row(index.frame, index.sequence);
#pragma omp simd
    for (int64_t i = 0; i < cols; ++i) out[i] = static_cast<uint16_t>(Bf16Bits(from[i]) >> 16U);
    out += stride;
  }
}

void StoreRowsHere(const float* values, ConstCuSubVector bias, bool add, cpu::RowRange rows, CuSubMatrix out) {
  for (const cpu::RowIndex index : rows) {
    float* row = out.Row(index.frame, index.sequence);
    const float* base = add ? row : bias.data();
    ForEachVector(out.cols(), [=](auto d, int64_t i) HWY_ATTR {
      const auto value = hn::LoadU(d, values + i);
      hn::StoreU(add || !bias.empty() ? hn::Add(value, hn::LoadU(d, base + i)) : value, d, row + i);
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
HWY_EXPORT(RoundRowsHere);
HWY_EXPORT(ConvertRowsHere);
HWY_EXPORT(StoreRowsHere);

void SumRows(ConstCuSubMatrix matrix, RowRange rows, bool squared, double* sums) {
  HWY_DYNAMIC_DISPATCH(SumRowsHere)(matrix, rows, squared, sums);
}

double SumSquaresOfRows(ConstCuSubMatrix matrix, RowRange rows, RowMask mask) {
  return HWY_DYNAMIC_DISPATCH(SumSquaresOfRowsHere)(matrix, rows, mask);
}

void RoundRowsToBf16(ConstCuSubMatrix matrix, RowRange rows, CuSubMatrix out) {
  HWY_DYNAMIC_DISPATCH(RoundRowsHere)(matrix, rows, out);
}

void ConvertRowsToBf16(ConstCuSubMatrix matrix, RowRange rows, uint16_t* out, int64_t stride) {
  HWY_DYNAMIC_DISPATCH(ConvertRowsHere)(matrix, rows, out, stride);
}

void StoreRows(const float* values, ConstCuSubVector bias, bool add, RowRange rows, CuSubMatrix out) {
  HWY_DYNAMIC_DISPATCH(StoreRowsHere)(values, bias, add, rows, out);
}

}  // namespace doppio::cpu
#endif
