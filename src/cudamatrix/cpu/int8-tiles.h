// The sums of an int8 product on AVX2, where oneDNN would pack the weights again in every call. Only for processors
// with AVX2, and for weights from QuantizeWeights.
#pragma once

#include <cstdint>

namespace doppio::cpu {

inline constexpr int64_t kInt8TileRows = 4;
inline constexpr int64_t kInt8TileCols = 16;

// From `cols` rows of `depth` bytes. Writes as many, with cols rounded up to whole tiles.
void PackInt8Panels(const int8_t* weights, int64_t cols, int64_t depth, int8_t* packed);

// Both counts are whole tiles.
void MultiplyInt8Tiles(const uint8_t* in, int64_t rows, const int8_t* packed, int64_t cols, int64_t depth,
                       int32_t* sums);

}  // namespace doppio::cpu
