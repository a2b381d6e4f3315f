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
  int64_t missing_samples = 0;  // How many more the header announced

  int32_t channels() const { return samples.rows(); }
  int32_t length() const { return samples.cols(); }
  float seconds() const { return static_cast<float>(length()) / static_cast<float>(sample_rate); }
};

// Reads one WAV file, of any sample type, or all the rest of the input as FLAC, Ogg, AIFF and the like. The result has
// at least one sample, and all are finite.
Wave ReadWave(ByteReader& bytes);

// Fails unless a file had samples, and returns `missing`.
int64_t CheckHasSamples(int64_t length, int64_t missing);

// Writes 16-bit WAV. Samples are rounded, and clipped if they must be.
void WriteWave(Writer& out, const Wave& wave);

// Leaves one channel, the mean of all.
void Downmix(Wave& wave);

// Scales the wave down if it would be clipped, and returns the factor.
float FitToSixteenBits(Wave& wave);

// Warns if the file was shorter than its header says. `origin` is TableReader's.
void WarnIfCutShort(std::string_view key, std::string_view origin, int64_t length, int64_t missing);
inline void WarnIfCutShort(std::string_view key, std::string_view origin, const Wave& wave) {
  WarnIfCutShort(key, origin, wave.length(), wave.missing_samples);
}

}  // namespace doppio::audio

namespace doppio::io {

template <>
struct TableFormat<audio::Wave> {
  static void ReadEntry(ByteReader& bytes, audio::Wave& wave) { wave = audio::ReadWave(bytes); }
  static void WriteEntry(Writer& out, const audio::Wave& wave) { audio::WriteWave(out, wave); }
};

}  // namespace doppio::io
