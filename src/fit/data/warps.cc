#include "fit/data/warps.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "audio/scene/shaping.h"

namespace doppio::fit {
namespace {

// Catmull and Rom's cubic. A straight line would blur the features, and training would then never see sharp ones.
struct Taps {
  Taps(float position, int32_t size) {
    const auto below = static_cast<int32_t>(position);
    const float x = position - static_cast<float>(below);
    for (int32_t i = 0; i < 4; ++i) indexes[i] = std::clamp(below + i - 1, 0, size - 1);
    weights = {x * (x * (2 - x) - 1) / 2, x * x * (3 * x - 5) / 2 + 1, x * (x * (4 - 3 * x) + 1) / 2,
               x * x * (x - 1) / 2};
  }

  std::array<int32_t, 4> indexes{};
  std::array<float, 4> weights{};
};

// Where each of `size` points is read from, when the inner ends of equal pieces move by up to `most` of a piece.
std::vector<Taps> DrawWarp(int32_t size, int32_t pieces, float most, Random& random) {
  Vector moves(pieces + 1);
  for (int32_t i = 1; i < pieces; ++i) moves[i] = audio::DrawBetween(-most, most, random);
  const float piece = static_cast<float>(std::max(size - 1, 1)) / static_cast<float>(pieces);
  std::vector<Taps> warp;
  warp.reserve(size);
  for (int32_t i = 0; i < size; ++i) {
    const float along = static_cast<float>(i) / piece;
    const int32_t which = std::min(static_cast<int32_t>(along), pieces - 1);
    const float move = std::lerp(moves[which], moves[which + 1], along - static_cast<float>(which));
    warp.emplace_back(static_cast<float>(i) + piece * move, size);
  }
  return warp;
}

}  // namespace

void WarpBins(float most, Random random, Matrix& features) {
  constexpr int32_t kPieces = 5;
  const std::vector<Taps> warp = DrawWarp(features.cols(), kPieces, most * kPieces, random);
  Vector old(features.cols());
  for (int32_t t = 0; t < features.rows(); ++t) {
    std::ranges::copy(features.Row(t), old.begin());
    for (int32_t c = 0; c < features.cols(); ++c) {
      float sum = 0;
      for (int32_t i = 0; i < 4; ++i) sum += warp[c].weights[i] * old[warp[c].indexes[i]];
      features(t, c) = sum;
    }
  }
}

void WarpFrames(float most, Random random, Matrix& features) {
  constexpr int32_t kFramesPerPiece = 100;
  const std::vector<Taps> warp =
      DrawWarp(features.rows(), std::max(2, features.rows() / kFramesPerPiece), most, random);
  Matrix warped(features.rows(), features.cols());
  for (int32_t t = 0; t < features.rows(); ++t) {
    for (int32_t i = 0; i < 4; ++i) {
      const auto from = features.Row(warp[t].indexes[i]);
      for (int32_t c = 0; c < features.cols(); ++c) warped(t, c) += warp[t].weights[i] * from[c];
    }
  }
  features = std::move(warped);
}

}  // namespace doppio::fit
