// One channel of noise that can be read at any position, wherever it is kept.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "audio/polyphase.h"

namespace doppio::audio {

// For one thread at a time.
class Clip {
 public:
  Clip(int32_t sample_rate, int64_t length) : sample_rate_(sample_rate), length_(length) {}
  virtual ~Clip() = default;

  int32_t sample_rate() const { return sample_rate_; }
  int64_t length() const { return length_; }

  // The stretch must lie within the clip.
  virtual void Read(int64_t start, std::span<float> out) = 0;

  // Calls visit(span<const float>) on consecutive pieces of a stretch, so that a long one needs little memory.
  template <typename Visit>
  void ForEachPiece(int64_t start, int64_t count, const Visit& visit) {
    Vector piece;
    for (int64_t done = 0; done < count; done += std::ssize(piece)) {
      piece.resize(std::min(count - done, kPieceSize));
      Read(start + done, piece);
      visit(std::span<const float>(piece));
    }
  }

  static constexpr int64_t kPieceSize = 1 << 14;

 private:
  int32_t sample_rate_;
  int64_t length_;
};

using Samples16 = std::vector<int16_t>;

// The clip's samples must be whole numbers that fit, as a ClipConverter's are.
Samples16 LoadSamples(Clip& clip, int64_t start, int64_t count);

// The samples must outlive the clip.
std::unique_ptr<Clip> ViewSamples(std::span<const int16_t> samples, int32_t sample_rate);

// Brings clips to a sample rate and rounds them to 16 bits. All noise passes through here before it is used, cached or
// packed, which is why those three give the same result. Safe to call from several threads.
class ClipConverter {
 public:
  std::unique_ptr<Clip> Convert(std::unique_ptr<Clip> source, int32_t sample_rate);

 private:
  std::mutex mutex_;
  std::map<std::pair<int32_t, int32_t>, PolyphaseFilter> filters_;  // By the two rates
};

}  // namespace doppio::audio
