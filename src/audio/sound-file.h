// Decodes audio with libsndfile from any source of bytes that can be read at an offset.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "base/pinned.h"

namespace doppio::audio {

bool HasAudioSignature(std::string_view start);

// Fails, with a command that converts it, unless a file that starts like this is of a kind that SoundFile is for.
void CheckAudioSignature(std::string_view start);

class SoundFile : Pinned {
 public:
  // Fills `out` from this offset. It is never asked for bytes beyond the size.
  using ReadAt = std::function<void(int64_t offset, std::span<char> out)>;

  SoundFile(int64_t size, ReadAt read_at);
  ~SoundFile();

  int32_t sample_rate() const;
  int32_t channels() const;
  int64_t length() const;      // Per channel, as the header has it; -1 if it does not say.
  bool seeks_exactly() const;  // Whether Seek gives the very samples that reading from the start would.

  void Seek(int64_t position);

  // Reads interleaved samples on the 16-bit scale, and returns how many per channel: fewer than asked only at the end.
  // NaN or infinity is an error.
  int64_t Read(std::span<float> out);

 private:
  int64_t ReadSixteenBits(std::span<float> out);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace doppio::audio
