// Made-up features and audio, and whole tables in memory.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "io/matrix.h"
#include "io/table.h"

namespace doppio::testing {

// Standard normal values.
Matrix GaussianMatrix(int32_t rows, int32_t cols, int64_t seed);

// Whole numbers on the 16-bit scale: harmonics that glide and swell, over weak noise and a constant offset.
Vector SpeechLikeSamples(int32_t length, int64_t seed);

// A WAV file of 16-bit samples, with a row of `samples` per channel.
std::string WavBytes(const Matrix& samples, int32_t sample_rate);
std::string WavBytes(const Vector& samples, int32_t sample_rate);

template <typename T>
std::map<std::string, T> ReadTable(const std::string& rspecifier) {
  std::map<std::string, T> table;
  for (auto& [key, value] : io::TableReader<T>(rspecifier)) table[key] = std::move(value);
  return table;
}

template <typename T>
void WriteTable(const std::string& wspecifier, const std::map<std::string, T>& table) {
  io::TableWriter<T> writer(wspecifier);
  for (const auto& [key, value] : table) writer.Write(key, value);
  writer.Commit();
}

}  // namespace doppio::testing
