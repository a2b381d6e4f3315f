// Finds the samples of a WAV file in a stream. A general library cannot, since archives put one file after another, and
// since the sizes in a header are often false: pipes write placeholders, and a recorder that is killed leaves old ones.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/byte-reader.h"

namespace doppio::audio {

bool BeginsWav(ByteReader& bytes);

class RiffReader {
 public:
  // Reads the header. A file that begins at offset 0 has the input to itself; any other is an entry of an archive.
  explicit RiffReader(ByteReader& bytes);

  bool big_endian() const { return big_endian_; }
  bool can_seek() const { return bytes_.CanSeek(); }

  // The format chunk without its header, and a field of it, which is 0 if the chunk is too short.
  const std::string& format() const { return format_; }
  uint32_t Field(size_t at, size_t width) const;

  // The next bytes of samples: fewer than asked only at the end, where whatever else the file has is consumed too.
  size_t Read(char* out, size_t size);

  // These count bytes of samples. The size is known if the input can seek and they lie in one piece, and Seek needs it.
  std::optional<uint64_t> size() const { return size_; }
  void Seek(uint64_t position);
  uint64_t missing() const { return missing_; }

 private:
  enum class Sequel { kNoAudio, kSamples, kAnotherFile };

  void ReadHeader();
  void Measure();
  Sequel LookPastTheEnd();
  bool GoOn();
  std::string Take(uint64_t size);
  void Discard(uint64_t size);
  void SkipPadding(uint64_t size);
  uint64_t Number(std::string_view text, size_t at, size_t width) const;

  ByteReader& bytes_;
  bool alone_;
  bool big_endian_ = false;
  std::string format_;
  uint64_t start_ = 0;  // These four are offsets in the input.
  uint64_t end_ = 0;
  uint64_t data_start_ = 0;
  uint64_t data_end_ = 0;
  std::optional<uint64_t> size_;
  uint64_t missing_ = 0;
  bool ended_ = false;
};

}  // namespace doppio::audio
