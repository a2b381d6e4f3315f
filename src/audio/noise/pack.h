// A noise pack: many recordings in one file, already mono, resampled and 16-bit. Version 1 is, all little-endian:
//   the 16 bytes "DoppioNoisePack\n", int32 version, int32 sample rate
//   the int16 samples of each recording in turn
//   the index, in Kaldi's binary primitives: the count, then a token (the key) and a length for each recording
//   int64 offset of the index
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "audio/noise/noise-set.h"

namespace doppio::audio {

struct PackOptions {
  static constexpr int32_t kHighestRate = 1'000'000;

  int32_t sample_frequency = 16000;
  int32_t noise_channel = -1;
};

void WriteNoisePack(const PackOptions& options, const std::string& source, const std::string& wxfilename);

std::unique_ptr<NoiseSet> OpenNoisePack(const std::string& path, NoiseCounters& counters);

}  // namespace doppio::audio
