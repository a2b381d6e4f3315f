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

}  // namespace

RiffReader::RiffReader(ByteReader& bytes, bool alone) : bytes_(bytes), start_(bytes.offset()), header_(Take(12)) {
  if (!header_.ends_with("WAVE")) Fail("this is a RIFF file, but not WAV audio");
  if (const uint32_t size = Number(header_, 4, 4); !IsPlaceholder(size)) end_ = start_ + kChunkHeaderSize + size;
  announced_ = ReadUpToData();
  const bool wrapped = alone && bytes_.BytesLeft().value_or(0) > UINT32_MAX;  // The size has only 32 bits.
  streamed_ = wrapped || IsPlaceholder(announced_) || (announced_ == 0 && end_ <= bytes_.offset());
}

std::string RiffReader::Next(uint32_t most_samples) {
  std::string file = header_;
  const uint64_t wanted = uint64_t{most_samples} * block_size_;
  const uint64_t size = Append(bytes_, streamed_ ? wanted : std::min(wanted, announced_ - found_), file);
  found_ += size;
  if (file.size() > UINT32_MAX) Fail("the audio is too long for WAV; use RF64 or FLAC");
  Store(file, 4, file.size() - kChunkHeaderSize);
  Store(file, header_.size() - 4, size);
  return file;
}

int64_t RiffReader::length() const {
  return static_cast<int64_t>((streamed_ ? found_ + bytes_.BytesLeft().value_or(0) : announced_) / block_size_);
}

int64_t RiffReader::Finish() {
  std::string trailer;
  if (end_ > bytes_.offset()) Append(bytes_, end_ - bytes_.offset(), trailer);
  SkipPadding(announced_);
  return streamed_ ? 0 : static_cast<int64_t>(announced_ / block_size_ - found_ / block_size_);
}

// Keeps the format chunk and the header of the data chunk, and returns the size in the latter.
uint32_t RiffReader::ReadUpToData() {
  while (true) {
    const std::string header = Take(kChunkHeaderSize);
    const uint32_t size = Number(header, 4, 4);
    if (header[0] == '\0' && size == 0) {
      Fail("the WAV header is damaged: it has zeros at byte {}", bytes_.offset() - kChunkHeaderSize - start_);
    }
    if (header.starts_with("data")) {
      if (block_size_ == 0) Fail("the WAV header is damaged: no valid format comes before the data");
      header_ += header;
      return size;
    }
    const std::string body = Take(size);
    SkipPadding(size);
    if (!header.starts_with("fmt ") || size < kBlockAlignOffset + 2) continue;
    block_size_ = Number(body, kBlockAlignOffset, 2);
    header_ += header + body + std::string(size % 2, '\0');
  }
}

// A chunk of odd size should have a zero byte after it, but not every program writes one.
void RiffReader::SkipPadding(uint32_t size) {
  if (size % 2 == 1 && bytes_.Peek() == 0) bytes_.Skip(1);
}

std::string RiffReader::Take(uint32_t size) {
  std::string taken;
  if (Append(bytes_, size, taken) < size) {
    Fail("the audio is truncated inside its header, after {} bytes", bytes_.offset() - start_);
  }
  return taken;
}

int RiffReader::Shift(size_t byte, size_t width) const {
  return 8 * static_cast<int>(header_[3] == 'X' ? width - 1 - byte : byte);
}

uint32_t RiffReader::Number(const std::string& text, size_t at, size_t width) const {
  uint32_t value = 0;
  for (size_t i = 0; i < width; ++i) value |= uint32_t{static_cast<unsigned char>(text[at + i])} << Shift(i, width);
  return value;
}

void RiffReader::Store(std::string& file, size_t at, uint64_t value) const {
  for (size_t i = 0; i < 4; ++i) file[at + i] = static_cast<char>(value >> Shift(i, 4));
}

bool BeginsWav(ByteReader& bytes) {
  const std::string_view start = bytes.Peek(40);
  CheckAudioSignature(start);
  return start.starts_with("RIFF") || start.starts_with("RIFX");
}

AudioBytes ExtractAudio(ByteReader& bytes) {
  AudioBytes audio;
  if (BeginsWav(bytes)) {
    RiffReader riff(bytes, false);
    audio.file = riff.Next(UINT32_MAX);
    audio.missing_samples = riff.Finish();
  } else {
    Append(bytes, kToTheEnd, audio.file);
  }
  return audio;
}

}  // namespace doppio::audio
