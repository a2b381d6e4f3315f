// Audio that is read a block at a time, so that memory does not grow with its length.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "audio/wave.h"

namespace doppio::audio {

class AudioSource {
 public:
  virtual ~AudioSource() = default;

  // The next block. It has no samples at the end, and then says how many are missing. Audio without any is an Error.
  virtual Wave Next() = 0;

  // In samples, or 0 if it is not known.
  virtual int64_t length() const = 0;
};

// Of any kind that ReadWave takes, and `live` as in SoundFile. The bytes must outlive the result.
std::unique_ptr<AudioSource> OpenAudio(ByteReader& bytes, bool live = false);

// Samples of 16 bits, little-endian, without a header.
std::unique_ptr<AudioSource> OpenRawAudio(ByteReader& bytes, int32_t sample_rate, int32_t channels);

std::unique_ptr<AudioSource> OpenWave(Wave wave);

}  // namespace doppio::audio
