#include "cudamatrix/cpu/int8-tiles.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/integer-math.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace doppio::cpu {

// As [panel][four of the depth][column][the four].
void PackInt8Panels(const int8_t* weights, int64_t cols, int64_t depth, int8_t* packed) {
  std::fill_n(packed, RoundUp(cols, kInt8TileCols) * depth, 0);
  for (int64_t col = 0; col < cols; ++col) {
    int8_t* own = packed + col / kInt8TileCols * kInt8TileCols * depth + col % kInt8TileCols * 4;
    for (int64_t k = 0; k < depth; k += 4) std::memcpy(own + k * kInt8TileCols, weights + col * depth + k, 4);
  }
}

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics,modernize-avoid-c-arrays): Highway has no product of bytes.
__attribute__((target("avx2"))) void MultiplyInt8Tiles(const uint8_t* in, int64_t rows, const int8_t* packed,
                                                       int64_t cols, int64_t depth, int32_t* sums) {
  const __m256i ones = _mm256_set1_epi16(1);
  for (int64_t col = 0; col < cols; col += kInt8TileCols) {
    for (int64_t row = 0; row < rows; row += kInt8TileRows) {
      __m256i tile[kInt8TileRows][2] = {};
      const auto* weights = reinterpret_cast<const __m256i*>(packed + col * depth);
      for (int64_t k = 0; k < depth; k += 8, weights += 4) {
#pragma GCC unroll 4
        for (int64_t r = 0; r < kInt8TileRows; ++r) {
          int32_t fours[2];
          std::memcpy(&fours[0], in + (row + r) * depth + k, 4);
          std::memcpy(&fours[1], in + (row + r) * depth + k + 4, 4);
#pragma GCC unroll 2
          for (int64_t v = 0; v < 2; ++v) {
            const __m256i first = _mm256_maddubs_epi16(_mm256_set1_epi32(fours[0]), weights[v]);
            const __m256i second = _mm256_maddubs_epi16(_mm256_set1_epi32(fours[1]), weights[2 + v]);
            tile[r][v] = _mm256_add_epi32(tile[r][v], _mm256_madd_epi16(_mm256_add_epi16(first, second), ones));
          }
        }
      }
#pragma GCC unroll 8
      for (int64_t i = 0; i < 2 * kInt8TileRows; ++i) {
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(sums + (row + i / 2) * cols + col) + i % 2, tile[i / 2][i % 2]);
      }
    }
  }
}
// NOLINTEND(portability-simd-intrinsics,modernize-avoid-c-arrays)
#else
void MultiplyInt8Tiles(const uint8_t*, int64_t, const int8_t*, int64_t, int64_t, int32_t*) {
  Fail(ErrorKind::kUnsupported, "the int8 tiles need AVX2");
}
#endif

}  // namespace doppio::cpu
