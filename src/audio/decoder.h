// What SoundFile needs of a kind of audio file.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/byte-reader.h"
#include "base/pinned.h"

namespace doppio::audio {

class Decoder : Pinned {
 public:
  struct Format {
    int32_t sample_rate = 0;
    int32_t channels = 0;
    int64_t length = 0;          // Per channel, or 0 if it is not known before the end.
    bool seeks_exactly = false;  // Whether Seek gives the very samples that reading from the start would.
    bool stores_floats = false;
    bool holds_length = false;  // Whether the file is known to have that many samples, and does not just say so.
  };

  virtual ~Decoder() = default;

  const Format& format() const { return format_; }

  // Reads interleaved samples, with 32768 for full scale, and returns how many per channel: fewer than asked only at
  // the end.
  virtual int64_t Read(std::span<float> out) = 0;
  virtual void Seek(int64_t position) = 0;

  // After the end: how many samples the file should have had, and lacks.
  virtual int64_t Missing() const = 0;

 protected:
  Format format_;
};

// Programs that cannot seek back to a header write a size near 2^31 or 2^32, which may be rounded to whole samples.
constexpr bool IsPlaceholder(uint64_t size) {
  return (size >= 0x7EFFE000 && size <= 0x80001000) || (size >= 0xFFFFE000 && size <= 0xFFFFFFFF);
}

// All but the samples of plain WAV, through FFmpeg, which is loaded on first use. Null if the bytes are of no kind that
// is known. They must outlive the result.
std::unique_ptr<Decoder> OpenCoded(ByteReader& bytes);

}  // namespace doppio::audio
