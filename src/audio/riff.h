// Finds where a WAV file ends in a stream, which libsndfile cannot do: it needs a whole file with true sizes, whereas
// pipes write placeholders and archives put one file after another.
#pragma once

#include <cstdint>
#include <string>

#include "base/byte-reader.h"

namespace doppio::audio {

// Whether WAV comes next, or audio of another kind. Anything else is an Error.
bool BeginsWav(ByteReader& bytes);

// Cuts one WAV file into smaller ones.
class RiffReader {
 public:
  // Reads the header. `alone` says that no other file follows.
  RiffReader(ByteReader& bytes, bool alone);

  // A WAV file with true sizes, of the next samples of each channel. At the end it has none.
  std::string Next(uint32_t most_samples);

  // As far as it is known.
  int64_t length() const;

  // Consumes what follows the samples, and returns how many more the header announced.
  int64_t Finish();

 private:
  uint32_t ReadUpToData();
  void SkipPadding(uint32_t size);
  std::string Take(uint32_t size);
  int Shift(size_t byte, size_t width) const;
  uint32_t Number(const std::string& text, size_t at, size_t width) const;
  void Store(std::string& file, size_t at, uint64_t value) const;

  ByteReader& bytes_;
  uint64_t start_;
  std::string header_;  // Begins with RIFF, or RIFX if it is big-endian.
  uint64_t end_ = 0;
  uint32_t block_size_ = 0;
  uint32_t announced_ = 0;  // These two count bytes of samples.
  uint64_t found_ = 0;
  bool streamed_ = false;
};

struct AudioBytes {
  std::string file;
  int64_t missing_samples = 0;  // How many more the header announced
};

// Consumes one WAV file, and returns its format and data chunks with true sizes. Any other kind of audio is returned as
// it is, up to the end of the input.
AudioBytes ExtractAudio(ByteReader& bytes);

}  // namespace doppio::audio
