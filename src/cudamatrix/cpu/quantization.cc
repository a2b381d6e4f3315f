#include "cudamatrix/cpu/quantization.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "cudamatrix/cpu/simd-targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cudamatrix/cpu/quantization.cc"
#include <hwy/foreach_target.h>

#include "cudamatrix/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace doppio::HWY_NAMESPACE {

// Min and Max hide NaN, but a sum does not.
cpu::RowLevels FindLevels(Spliced pieces, cpu::RowIndex index) {
  const hn::ScalableTag<float> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  float lowest = pieces[0](index.frame, index.sequence, 0);
  float highest = lowest;
  float total = 0;
  auto low = hn::Set(d, lowest);
  auto high = low;
  auto sum = hn::Zero(d);
  for (const ConstCuSubMatrix& piece : pieces) {
    const float* row = piece.Row(index.frame, index.sequence);
    int64_t i = 0;
    for (; i + 2 * lanes <= piece.cols(); i += 2 * lanes) {
      const auto a = hn::LoadU(d, row + i);
      const auto b = hn::LoadU(d, row + i + lanes);
      low = hn::Min(low, hn::Min(a, b));
      high = hn::Max(high, hn::Max(a, b));
      sum = hn::Add(sum, hn::Add(a, b));
    }
    for (; i < piece.cols(); ++i) {
      lowest = std::min(lowest, row[i]);
      highest = std::max(highest, row[i]);
      total += row[i];
    }
  }
  lowest = std::min(lowest, hn::GetLane(hn::MinOfLanes(d, low)));
  highest = std::max(highest, hn::GetLane(hn::MaxOfLanes(d, high)));
  const bool finite = std::isfinite(total + hn::GetLane(hn::SumOfLanes(d, sum)) + (highest - lowest));
  return {lowest, finite ? (highest - lowest) / 255 : std::numeric_limits<float>::quiet_NaN()};
}

void QuantizeRowsHere(Spliced pieces, cpu::RowRange rows, int64_t depth, uint8_t* out, cpu::RowLevels* levels) {
  constexpr float kRounder = 0x1p23F;  // Adding it leaves the nearest integer in the lowest bits.
  for (const cpu::RowIndex index : rows) {
    const auto [lowest, step] = *levels++ = FindLevels(pieces, index);
    uint8_t* next = out;
    out += depth;
    for (const ConstCuSubMatrix& piece : pieces) {
      if (!(step >= std::numeric_limits<float>::min())) break;
      const float* row = piece.Row(index.frame, index.sequence);
      ForEachVector(piece.cols(), [=, lowest = lowest, inverse = 1 / step](auto d, int64_t i) HWY_ATTR {
        const hn::Rebind<uint8_t, decltype(d)> bytes;
        const auto level = hn::Mul(hn::Sub(hn::LoadU(d, row + i), hn::Set(d, lowest)), hn::Set(d, inverse));
        const auto bits = hn::BitCast(hn::RebindToUnsigned<decltype(d)>(), hn::Add(level, hn::Set(d, kRounder)));
        hn::StoreU(hn::TruncateTo(bytes, bits), bytes, next + i);
      });
      next += piece.cols();
    }
    std::fill(next, out, 0);
  }
}

void StoreDequantizedHere(const int32_t* sums, int64_t stride, const cpu::RowLevels* levels, const float* scales,
                          const float* totals, ConstCuSubVector bias, cpu::RowRange rows, CuSubMatrix out) {
  for (const cpu::RowIndex index : rows) {
    ForEachVector(
        out.cols(), [=, own = *levels++, row = out.Row(index.frame, index.sequence)](auto d, int64_t i) HWY_ATTR {
          const auto sum = hn::ConvertTo(d, hn::LoadU(hn::RebindToSigned<decltype(d)>(), sums + i));
          const auto base = hn::MulAdd(hn::Set(d, own.lowest), hn::LoadU(d, totals + i),
                                       bias.empty() ? hn::Zero(d) : hn::LoadU(d, bias.data() + i));
          hn::StoreU(hn::MulAdd(sum, hn::Mul(hn::Set(d, own.step), hn::LoadU(d, scales + i)), base), d, row + i);
        });
    sums += stride;
  }
}

}  // namespace doppio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace doppio::cpu {

HWY_EXPORT(QuantizeRowsHere);
HWY_EXPORT(StoreDequantizedHere);

void QuantizeWeights(ConstCuSubMatrix weights, int64_t depth, int8_t* out, float* scales, float* totals) {
  constexpr float kLargestSum = 126;  // Rounding four values adds up to 2.
  std::vector<float> row(depth);
  for (int32_t r = 0; r < weights.sequences(); ++r, out += depth) {
    std::copy_n(weights.Row(0, r), weights.cols(), row.begin());
    float largest = 0;
    float probe = 0;
    for (int64_t k = 0; k < depth; k += k % 4 == 0 ? 2 : 6) {
      const float sum = row[k] + row[k + 1] + row[k + 4] + row[k + 5];
      const float size = std::abs(row[k]) + std::abs(row[k + 1]) + std::abs(row[k + 4]) + std::abs(row[k + 5]);
      largest = std::max(largest, (size + std::abs(sum)) / 2);
      probe += 0 * size;
    }
    scales[r] = largest / kLargestSum + probe;
    const float inverse = scales[r] >= std::numeric_limits<float>::min() ? 1 / scales[r] : 0;
    int32_t total = 0;
    for (int64_t k = 0; k < depth; ++k) {
      const auto level = static_cast<int32_t>(inverse == 0 ? 0 : std::lrint(row[k] * inverse));
      out[k] = static_cast<int8_t>(level);
      total += level;
    }
    totals[r] = scales[r] * static_cast<float>(total);
  }
}

void QuantizeRows(Spliced pieces, RowRange rows, int64_t depth, uint8_t* out, RowLevels* levels) {
  HWY_DYNAMIC_DISPATCH(QuantizeRowsHere)(pieces, rows, depth, out, levels);
}

void StoreDequantized(const int32_t* sums, int64_t stride, const RowLevels* levels, const float* scales,
                      const float* totals, ConstCuSubVector bias, RowRange rows, CuSubMatrix out) {
  HWY_DYNAMIC_DISPATCH(StoreDequantizedHere)(sums, stride, levels, scales, totals, bias, rows, out);
}

}  // namespace doppio::cpu
#endif
