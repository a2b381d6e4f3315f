#include "audio/riff.h"

#include <algorithm>

#include "audio/decoder.h"
#include "base/error.h"

namespace doppio::audio {
namespace {

constexpr uint64_t kToTheEnd = UINT64_MAX;
constexpr size_t kChunkHeaderSize = 8;  // A name and a size
constexpr size_t kLongestPadding = 4096;

bool IsWavHeader(std::string_view start) {
  const bool riff = start.starts_with("RIFF") || start.starts_with("RIFX") || start.starts_with("RF64");
  return riff && std::string_view("WAVE").starts_with(start.substr(std::min<size_t>(8, start.size()), 4));
}

}  // namespace

bool BeginsWav(ByteReader& bytes) {
  const std::string_view start = bytes.Peek(12);
  return IsWavHeader(start) || (!start.empty() && std::string_view("RIFF").starts_with(start));
}

RiffReader::RiffReader(ByteReader& bytes) : bytes_(bytes), alone_(bytes.offset() == 0) {
  ReadHeader();
  if (bytes_.CanSeek()) Measure();
}

void RiffReader::ReadHeader() {
  constexpr uint64_t kLongestFormat = 1 << 16;
  start_ = bytes_.offset();
  const std::string riff = Take(12);
  big_endian_ = riff[3] == 'X';
  format_.clear();
  uint64_t riff_size = Number(riff, 4, 4);
  std::optional<uint64_t> long_size;
  std::string header = Take(kChunkHeaderSize);
  for (; !header.starts_with("data"); header = Take(kChunkHeaderSize)) {
    const uint64_t size = Number(header, 4, 4);
    if (header[0] == '\0' && size == 0)
      Fail("the WAV header is damaged: it has zeros at byte {}", bytes_.offset() - kChunkHeaderSize - start_);
    const std::string body = Take(std::min(size, kLongestFormat));
    Discard(size - body.size());
    SkipPadding(size);
    if (header.starts_with("fmt ")) format_ = body;
    if (!header.starts_with("ds64") || size < 16) continue;
    riff_size = Number(body, 0, 8);
    long_size = Number(body, 8, 8);
  }
  if (Field(2, 2) == 0 || Field(4, 4) == 0) Fail("the WAV header is damaged: no valid format comes before the data");
  data_start_ = bytes_.offset();
  end_ = IsPlaceholder(riff_size) || riff_size > INT64_MAX ? 0 : start_ + kChunkHeaderSize + riff_size;
  const uint64_t size = long_size.value_or(Number(header, 4, 4));
  const bool streamed = size >= INT64_MAX || (IsPlaceholder(size) && size > bytes_.BytesLeft().value_or(0)) ||
                        (size == 0 && end_ <= data_start_);
  data_end_ = streamed ? kToTheEnd : data_start_ + size;
}

void RiffReader::Measure() {
  const uint64_t left = bytes_.BytesLeft().value_or(0);
  if (data_end_ != kToTheEnd && alone_ && data_end_ - data_start_ < left) {
    bytes_.Seek(data_end_);
    const Sequel sequel = LookPastTheEnd();
    bytes_.Seek(data_start_);
    if (sequel == Sequel::kAnotherFile) return;
    if (sequel == Sequel::kSamples) data_end_ = kToTheEnd;
  }
  if (data_end_ == kToTheEnd || data_end_ - data_start_ <= left) size_ = std::min(left, data_end_ - data_start_);
}

// Where the header says that the samples end, and without consuming anything.
RiffReader::Sequel RiffReader::LookPastTheEnd() {
  std::string_view next = bytes_.Peek(kLongestPadding);
  const bool short_tail = next.size() < kLongestPadding;
  if ((data_end_ - data_start_) % 2 == 1 && next.starts_with('\0')) next.remove_prefix(1);
  if (next.size() < kChunkHeaderSize) return Sequel::kNoAudio;
  if (IsWavHeader(next)) return Sequel::kAnotherFile;
  const bool padding = short_tail && data_end_ > data_start_ && next.find_first_not_of('\0') == std::string_view::npos;
  const bool tag = (next.starts_with("ID3") && next[4] == '\0') || next.starts_with("APETAGEX") ||
                   (next.starts_with("TAG") && short_tail);
  const uint64_t size = Number(next, 4, 4);
  const uint64_t room = std::max(end_ - std::min(end_, data_end_), bytes_.BytesLeft().value_or(0));
  const bool chunk = std::all_of(next.begin(), next.begin() + 4, [](char c) { return c >= ' ' && c <= 'z'; }) &&
                     size < std::min<uint64_t>(1 << 24, bytes_.BytesLeft() ? room : kToTheEnd);
  return padding || tag || chunk ? Sequel::kNoAudio : Sequel::kSamples;
}

// At the announced end. Returns whether there are more samples.
bool RiffReader::GoOn() {
  if (alone_ && LookPastTheEnd() == Sequel::kSamples) {
    data_end_ = kToTheEnd;
    return true;
  }
  if (end_ > bytes_.offset()) Discard(end_ - bytes_.offset());
  SkipPadding(data_end_ - data_start_);
  if (!alone_ || !IsWavHeader(bytes_.Peek(12))) return false;
  const std::string first = format_;
  ReadHeader();
  if (format_ != first) Fail("a second WAV file, of another format, begins at byte {}", start_);
  return true;
}

size_t RiffReader::Read(char* out, size_t size) {
  size_t done = 0;
  while (done < size && !ended_) {
    if (bytes_.offset() == data_end_) {
      ended_ = !GoOn();
      continue;
    }
    const size_t wanted = std::min<uint64_t>(size - done, data_end_ - bytes_.offset());
    const size_t count = bytes_.Read(out + done, wanted);
    done += count;
    ended_ = count < wanted;
    if (ended_ && data_end_ != kToTheEnd) missing_ = data_end_ - bytes_.offset();
  }
  return done;
}

void RiffReader::Seek(uint64_t position) {
  bytes_.Seek(std::min(data_start_ + position, data_end_));
  ended_ = false;
}

// A chunk of odd size should have a zero byte after it, but not every program writes one.
void RiffReader::SkipPadding(uint64_t size) {
  if (size % 2 == 1 && bytes_.Peek() == 0) bytes_.Skip(1);
}

std::string RiffReader::Take(uint64_t size) {
  std::string taken(size, '\0');
  if (bytes_.Read(taken.data(), size) < size)
    Fail("the audio is truncated inside its header, after {} bytes", bytes_.offset() - start_);
  return taken;
}

void RiffReader::Discard(uint64_t size) {
  while (const size_t count = bytes_.Peek(std::min<uint64_t>(size, kLongestPadding)).size()) {
    bytes_.Skip(count);
    size -= count;
  }
}

uint64_t RiffReader::Number(std::string_view text, size_t at, size_t width) const {
  uint64_t value = 0;
  for (size_t i = 0; i < width; ++i)
    value |= uint64_t{static_cast<unsigned char>(text[at + i])} << 8 * (big_endian_ ? width - 1 - i : i);
  return value;
}

uint32_t RiffReader::Field(size_t at, size_t width) const {
  return at + width <= format_.size() ? Number(format_, at, width) : 0;
}

}  // namespace doppio::audio
