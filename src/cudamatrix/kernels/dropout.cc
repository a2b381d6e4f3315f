#include "cudamatrix/dropout.h"

#include <algorithm>
#include <utility>

#include "cudamatrix/kernels/launchers.h"

namespace doppio::DOPPIO_BACKEND {
namespace {

// Keyed by sequence first, so that a sequence's mask does not depend on the size of its minibatch.
constexpr RandomStream RowStream(RandomStream random, int32_t frame, int32_t sequence) {
  return random.Fork((int64_t{sequence} << 32) + frame);
}

}  // namespace

void DropRandomly(RandomStream random, float proportion, bool whole_rows, ConstCuSubMatrix in, CuSubMatrix out) {
  MapRowsInLanes(in.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    const RandomStream row = RowStream(random, f, n);
    lanes.ForEach(in.cols(), [=](int32_t c) {
      out(f, n, c) = in(f, n, c) * static_cast<float>(row.Uniform(whole_rows ? 0 : c) >= proportion);
    });
  });
}

void DrawGateMask(RandomStream random, float proportion, bool continuous, CuSubMatrix mask) {
  const bool paired = !continuous && mask.cols() <= 3;
  Map(mask.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) {
    const RandomStream row = RowStream(random, f, n);
    const float u = paired && c == 1 ? 1 - row.Uniform(0) : row.Uniform(c);
    mask(f, n, c) = continuous ? 1 + proportion * (4 * u - 2) : static_cast<float>(u > proportion);
  });
}

void DrawDropoutMask(RandomStream random, float proportion, bool continuous, int32_t block_dim, CuSubMatrix mask) {
  const float kept = proportion < 1 ? 1 / (1 - proportion) : 0;
  MapRowsInLanes(mask.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, Lanes lanes) {
    const RandomStream row = RowStream(random, f, n);
    float* values = mask.Row(f, n);
    lanes.ForEach(block_dim, [=](int32_t c) {
      const float u = row.Uniform(c);
      values[c] = continuous ? 1 + proportion * (4 * u - 2) : kept * static_cast<float>(u >= proportion);
    });
    lanes.ForEach(mask.cols() - block_dim, [=](int32_t c) { values[block_dim + c] = values[c % block_dim]; });
  });
}

void DrawFrequencyMask(RandomStream random, int32_t max_zeros, int32_t regions, int32_t block_dim, CuSubMatrix mask) {
  MapRows(mask.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n) {
    const RandomStream row = RowStream(random, f, n);
    float* values = mask.Row(f, n);
    const int32_t zeros = row.Integer(0, 0, max_zeros);
    const int32_t start = row.Integer(1, 0, block_dim - 1);
    for (int32_t j = 0; j < block_dim; ++j) values[(start + j) % block_dim] = j < zeros ? 0 : 1;
    for (int32_t region = 1; region < regions; ++region) {
      const int32_t from = row.Integer(1 + region, 0, block_dim - 1);
      for (int32_t j = 0; j < block_dim / 4; ++j) {
        std::swap(values[(from + j) % block_dim], values[(from + block_dim / 2 - j) % block_dim]);
      }
    }
    for (int32_t c = block_dim; c < mask.cols(); ++c) values[c] = values[c - block_dim];
  });
}

void DrawTimeMask(RandomStream random, float zeroed_proportion, int32_t max_frames, CuSubMatrix mask) {
  const float kept_frames = static_cast<float>(max_frames) * (1 - zeroed_proportion) / zeroed_proportion;
  const auto max_kept = static_cast<int32_t>(std::clamp(kept_frames, 1.0F, 1e9F));
  MapItems(mask.sequences(), mask.frames(), [=] DOPPIO_DEVICE(int64_t n) {
    const RandomStream stream = random.Fork(n);
    // As in Kaldi, the zeroed proportion is the chance that the first run is a kept one.
    bool kept = stream.Uniform(0) < zeroed_proportion;
    for (int32_t f = 0, run = 1; f < mask.frames(); ++run, kept = !kept) {
      const int32_t end = std::min(f + stream.Integer(run, 1, kept ? max_kept : max_frames), mask.frames());
      for (; f < end; ++f) mask(f, static_cast<int32_t>(n), 0) = kept ? 1 : 0;
    }
  });
}

void MaskRows(ConstCuSubMatrix mask, ConstCuSubMatrix in, CuSubMatrix out) {
  Map(in.shape(), [=] DOPPIO_DEVICE(int32_t f, int32_t n, int32_t c) { out(f, n, c) = in(f, n, c) * mask(f, n, 0); });
}

}  // namespace doppio::DOPPIO_BACKEND
