#include "audio/riff.h"

#include <algorithm>

#include "audio/sound-file.h"
#include "base/error.h"

namespace doppio::audio {
namespace {

constexpr uint64_t kToTheEnd = UINT64_MAX;
constexpr size_t kChunkHeaderSize = 8;  // A name and a size
constexpr size_t kBlockAlignOffset = 12;

// Appends up to `count` bytes and returns how many there were. Memory grows only as they come.
uint64_t Append(ByteReader& bytes, uint64_t count, std::string& out) {
  constexpr uint64_t kPiece = 1 << 20;
  if (count > kPiece) out.reserve(out.size() + std::min(count, bytes.BytesLeft().value_or(0) + kPiece));
  uint64_t done = 0;
  while (done < count && bytes.Peek() != ByteReader::kEnd) {
    const size_t start = out.size();
    out.resize(start + std::min(count - done, kPiece));
    out.resize(start + bytes.Read(&out[start], out.size() - start));
    done += out.size() - start;
  }
  return done;
}

// Programs that cannot seek back write 0, or something near 2^31 or 2^32 that may be rounded to whole samples.
bool IsPlaceholder(uint32_t size) { return (size >= 0x7FFFE000 && size <= 0x80001000) || size >= 0xFFFFE000; }

class RiffParser {
 public:
  explicit RiffParser(ByteReader& bytes) : bytes_(bytes), start_(bytes.offset()), file_(Take(12)) {
    if (!file_.ends_with("WAVE")) Fail("this is a RIFF file, but not WAV audio");
    if (const uint32_t size = Number(file_, 4, 4); !IsPlaceholder(size)) end_ = start_ + kChunkHeaderSize + size;
  }

  AudioBytes Parse() {
    const uint32_t announced = ReadUpToData();
    const size_t header_size = file_.size();
    const bool streamed = IsPlaceholder(announced) || (announced == 0 && end_ <= bytes_.offset());
    const uint64_t found = Append(bytes_, streamed ? kToTheEnd : announced, file_);
    if (file_.size() > UINT32_MAX) Fail("the audio is too long for WAV; use RF64 or FLAC");
    Store(4, file_.size() - kChunkHeaderSize);
    Store(header_size - 4, found);
    std::string trailer;
    if (end_ > bytes_.offset()) Append(bytes_, end_ - bytes_.offset(), trailer);
    SkipPadding(announced);
    return {std::move(file_), streamed ? 0 : static_cast<int64_t>(announced / block_size_ - found / block_size_)};
  }

 private:
  // Keeps the format chunk and the header of the data chunk, and returns the size in the latter.
  uint32_t ReadUpToData() {
    while (true) {
      const std::string header = Take(kChunkHeaderSize);
      const uint32_t size = Number(header, 4, 4);
      if (header[0] == '\0' && size == 0) {
        Fail("the WAV header is damaged: it has zeros at byte {}", bytes_.offset() - kChunkHeaderSize - start_);
      }
      if (header.starts_with("data")) {
        if (block_size_ == 0) Fail("the WAV header is damaged: no valid format comes before the data");
        file_ += header;
        return size;
      }
      const std::string body = Take(size);
      SkipPadding(size);
      if (!header.starts_with("fmt ") || size < kBlockAlignOffset + 2) continue;
      block_size_ = Number(body, kBlockAlignOffset, 2);
      file_ += header + body + std::string(size % 2, '\0');
    }
  }

  // A chunk of odd size should have a zero byte after it, but not every program writes one.
  void SkipPadding(uint32_t size) {
    if (size % 2 == 1 && bytes_.Peek() == 0) bytes_.Skip(1);
  }

  std::string Take(uint32_t size) {
    std::string taken;
    if (Append(bytes_, size, taken) < size) {
      Fail("the audio is truncated inside its header, after {} bytes", bytes_.offset() - start_);
    }
    return taken;
  }

  int Shift(size_t byte, size_t width) const { return 8 * static_cast<int>(file_[3] == 'X' ? width - 1 - byte : byte); }

  uint32_t Number(const std::string& text, size_t at, size_t width) const {
    uint32_t value = 0;
    for (size_t i = 0; i < width; ++i) value |= uint32_t{static_cast<unsigned char>(text[at + i])} << Shift(i, width);
    return value;
  }

  void Store(size_t at, uint64_t value) {
    for (size_t i = 0; i < 4; ++i) file_[at + i] = static_cast<char>(value >> Shift(i, 4));
  }

  ByteReader& bytes_;
  uint64_t start_;
  std::string file_;  // Begins with RIFF, or RIFX if it is big-endian.
  uint64_t end_ = 0;
  uint32_t block_size_ = 0;
};

}  // namespace

AudioBytes ExtractAudio(ByteReader& bytes) {
  const std::string_view start = bytes.Peek(40);
  CheckAudioSignature(start);
  if (start.starts_with("RIFF") || start.starts_with("RIFX")) return RiffParser(bytes).Parse();
  AudioBytes audio;
  Append(bytes, kToTheEnd, audio.file);
  return audio;
}

}  // namespace doppio::audio
