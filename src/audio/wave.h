// Audio in memory and in tables. Samples keep the scale of 16-bit integers whatever the file holds, as Kaldi's features
// expect: full scale is 32768.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/byte-reader.h"
#include "io/matrix.h"
#include "io/table.h"

namespace doppio::audio {

struct Wave {
  int32_t sample_rate = 0;
  Matrix samples;               // A row per channel
  int64_t missing_samples = 0;  // How many more the file should have had

  int32_t channels() const { return samples.rows(); }
  int32_t length() const { return samples.cols(); }
  float seconds() const { return static_cast<float>(length()) / static_cast<float>(sample_rate); }
};

// Drops an incomplete last sample.
Wave Deinterleave(Vector samples, int32_t sample_rate, int32_t channels);

// Reads one WAV file, or all the rest of the input as FLAC, MP3, Ogg and the like. The result has at least one sample,
// and all are finite.
Wave ReadWave(ByteReader& bytes);

// Writes 16-bit WAV. Samples are rounded, and clipped if they must be.
void WriteWave(Writer& out, const Wave& wave);

// Scales the wave down if it would be clipped, and returns the factor.
float FitToSixteenBits(Wave& wave);

// For a file that lacks samples. Tools with Kaldi's names warn, as Kaldi's do, and the others fail. `origin` is
// TableReader's.
void WarnIfCutShort(std::string_view key, std::string_view origin, const Wave& wave);
void CheckIsWhole(int64_t length, int64_t missing, int32_t sample_rate);
inline void CheckIsWhole(const Wave& wave) { CheckIsWhole(wave.length(), wave.missing_samples, wave.sample_rate); }

}  // namespace doppio::audio

namespace doppio::io {

template <>
struct TableFormat<audio::Wave> {
  static void ReadEntry(ByteReader& bytes, audio::Wave& wave) { wave = audio::ReadWave(bytes); }
  static void WriteEntry(Writer& out, const audio::Wave& wave) { audio::WriteWave(out, wave); }
};

}  // namespace doppio::io
