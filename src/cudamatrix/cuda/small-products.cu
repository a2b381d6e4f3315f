// The many small products of natural gradient, Muon and the constraints, in fp32.

#include <algorithm>
#include <array>

#include "cudamatrix/cuda/blocks.h"
#include "cudamatrix/cuda/device-calls.h"

namespace doppio::DOPPIO_BACKEND {

// One of the two factors, with the dimension that is summed over last.
struct Factors {
  const float* data;
  int64_t stride;
  int64_t depth_stride;
  int32_t count;
};

// A block makes 64 x 64 of the result, and each of its threads 4 x 4.
struct ProductTile {
  static constexpr int32_t kSide = 64;
  static constexpr int32_t kDepth = 16;
  static constexpr int32_t kPitch = kSide + 4;  // Spreads a column over the banks.
  static constexpr uint32_t kSharedBytes = 2 * kDepth * kPitch * sizeof(float);

  using Quad = std::array<float, 4>;

  Factors rows;
  Factors cols;
  int32_t depth;
  float alpha;
  float beta;
  CuSubMatrix c;

  // Neighbouring threads read neighbouring floats, whichever way the matrix lies.
  __device__ void Stage(const Factors& from, int32_t first, int32_t first_k, float* to) const {
    for (int32_t e = threadIdx.x; e < kSide * kDepth; e += kBlock) {
      const int32_t i = from.depth_stride == 1 ? e / kDepth : e % kSide;
      const int32_t k = from.depth_stride == 1 ? e % kDepth : e / kSide;
      const bool inside = first + i < from.count && first_k + k < depth;
      to[k * kPitch + i] = inside ? from.data[(first + i) * from.stride + (first_k + k) * from.depth_stride] : 0;
    }
  }

  __device__ static void AddTo(float4& sums, float a, const float4& b) {
    sums = {sums.x + a * b.x, sums.y + a * b.y, sums.z + a * b.z, sums.w + a * b.w};
  }

  __device__ void Write(int32_t row, int32_t first_col, const float4& sums) const {
    const Quad values{sums.x, sums.y, sums.z, sums.w};
    for (int32_t j = 0; j < 4; ++j) {
      if (row >= rows.count || first_col + j >= cols.count) continue;
      float& result = c(0, row, first_col + j);
      result = beta == 0 ? alpha * values[j] : alpha * values[j] + beta * result;
    }
  }

  __device__ void operator()(uint32_t block) const {
    const uint32_t across = BlocksFor(cols.count, kSide);
    const auto first_row = static_cast<int32_t>(block / across * kSide);
    const auto first_col = static_cast<int32_t>(block % across * kSide);
    const auto row = static_cast<int32_t>(threadIdx.x / (kSide / 4) * 4);
    const auto col = static_cast<int32_t>(threadIdx.x % (kSide / 4) * 4);
    const bool inside = first_row + row < rows.count && first_col + col < cols.count;
    float* const left = SharedMemory<float>();
    float* const right = left + kDepth * kPitch;
    float4 sums[4] = {};
    for (int32_t first_k = 0; first_k < depth; first_k += kDepth) {
      if (first_k > 0) __syncthreads();
      Stage(rows, first_row, first_k, left);
      Stage(cols, first_col, first_k, right);
      __syncthreads();
      if (!inside) continue;
      for (int32_t k = 0; k < kDepth; ++k) {
        const float4 a = *reinterpret_cast<const float4*>(left + k * kPitch + row);
        const float4 b = *reinterpret_cast<const float4*>(right + k * kPitch + col);
        AddTo(sums[0], a.x, b);
        AddTo(sums[1], a.y, b);
        AddTo(sums[2], a.z, b);
        AddTo(sums[3], a.w, b);
      }
    }
    for (int32_t i = 0; i < 4; ++i) Write(first_row + row + i, first_col + col, sums[i]);
  }
};

}  // namespace doppio::DOPPIO_BACKEND

void doppio::cuda::SmallProduct(float alpha, ConstCuSubMatrix a, Transpose op_a, ConstCuSubMatrix b, Transpose op_b,
                                float beta, CuSubMatrix c) {
  using DOPPIO_BACKEND::Factors;
  using DOPPIO_BACKEND::ProductTile;
  const auto factors = [](ConstCuSubMatrix x, bool by_column, int32_t count) {
    return by_column ? Factors{x.data(), 1, x.row_stride(), count} : Factors{x.data(), x.row_stride(), 1, count};
  };
  Launch(BlocksFor(c.sequences(), ProductTile::kSide) * BlocksFor(c.cols(), ProductTile::kSide),
         ProductTile{factors(a, op_a == Transpose::kYes, c.sequences()), factors(b, op_b == Transpose::kNo, c.cols()),
                     op_a == Transpose::kYes ? a.sequences() : a.cols(), alpha, beta, c});
}
