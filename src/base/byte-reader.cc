#include "base/byte-reader.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/foreign-content.h"
#include "base/pinned.h"
#include "base/text.h"
#include "base/utf8.h"

namespace doppio {
namespace {

// The buffer starts small, since a script file opens its archive anew for every entry, and grows with use.
constexpr size_t kFirstBufferSize = size_t{1} << 12;
constexpr size_t kFullBufferSize = size_t{1} << 17;

class DescriptorSource final : public ByteSource, Pinned {
 public:
  DescriptorSource(int descriptor, std::string name, bool owned)
      : descriptor_(descriptor), name_(std::move(name)), owned_(owned) {}
  ~DescriptorSource() override {
    if (owned_) close(descriptor_);
  }

  size_t Read(char* buffer, size_t size) override {
    while (true) {
      const ssize_t count = read(descriptor_, buffer, size);
      if (count >= 0) return static_cast<size_t>(count);
      if (pollfd ready{descriptor_, POLLIN}; errno == EAGAIN) {  // Any process that shares a pipe can make it so.
        poll(&ready, 1, -1);
        continue;
      }
      if (errno != EINTR) Fail(SystemKind(), "cannot read {}: {}", name_, SystemReason());
    }
  }

  std::optional<uint64_t> BytesLeft() const override {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    return std::max<off_t>(0, status.st_size - lseek(descriptor_, 0, SEEK_CUR));
  }

  bool CanMove() const override { return BytesLeft().has_value(); }
  void Move(int64_t distance) override {
    if (lseek(descriptor_, distance, SEEK_CUR) < 0) Fail(SystemKind(), "cannot seek in {}: {}", name_, SystemReason());
  }

 private:
  int descriptor_;
  std::string name_;
  bool owned_;
};

class StringSource final : public ByteSource {
 public:
  explicit StringSource(std::string bytes) : bytes_(std::move(bytes)) {}

  size_t Read(char* buffer, size_t size) override {
    const size_t count = bytes_.copy(buffer, size, position_);
    position_ += count;
    return count;
  }

  std::optional<uint64_t> BytesLeft() const override { return bytes_.size() - position_; }
  bool CanMove() const override { return true; }
  void Move(int64_t distance) override { position_ += distance; }

 private:
  std::string bytes_;
  size_t position_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> OpenFile(const std::string& path, uint64_t offset) {
  const std::string shown = Printable(path, 1000);
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) Fail(SystemKind(), "cannot open {}: {}", shown, SystemReason());
  auto source = std::make_unique<DescriptorSource>(descriptor, shown, true);
  struct stat status {};
  if (fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode)) Fail("cannot read {}: it is a directory", shown);
  if (offset > 0 && lseek(descriptor, static_cast<off_t>(offset), SEEK_SET) < 0) {
    Fail(SystemKind(), "cannot go to byte {} of {}: {}", offset, shown, SystemReason());
  }
  return source;
}

std::unique_ptr<ByteSource> BorrowDescriptor(int descriptor, std::string name) {
  return std::make_unique<DescriptorSource>(descriptor, std::move(name), false);
}

std::unique_ptr<ByteSource> OpenString(std::string bytes) { return std::make_unique<StringSource>(std::move(bytes)); }

ByteReader::ByteReader(std::unique_ptr<ByteSource> source, std::string name, uint64_t offset)
    : source_(std::move(source)), name_(std::move(name)), buffer_offset_(offset) {}

std::optional<uint64_t> ByteReader::BytesLeft() const {
  const std::optional<uint64_t> unread = exhausted_ ? 0 : source_->BytesLeft();
  if (!unread) return std::nullopt;
  return *unread + (end_ - position_);
}

bool ByteReader::Fill(size_t size) {
  if (end_ - position_ >= size) return true;
  if (exhausted_) return false;
  std::copy(buffer_.data() + position_, buffer_.data() + end_, buffer_.data());
  buffer_offset_ += position_;
  end_ -= position_;
  position_ = 0;
  buffer_.resize(std::max({size, buffer_.size(), std::clamp(2 * buffer_.size(), kFirstBufferSize, kFullBufferSize)}));
  while (end_ < size && !exhausted_) {
    const size_t count = source_->Read(buffer_.data() + end_, buffer_.size() - end_);
    exhausted_ = count == 0;
    end_ += count;
  }
  return end_ >= size;
}

std::string_view ByteReader::Peek(size_t size) {
  Fill(size);
  return {buffer_.data() + position_, std::min(size, end_ - position_)};
}

size_t ByteReader::Read(void* destination, size_t size) {
  char* out = static_cast<char*>(destination);
  size_t done = 0;
  while (done < size) {
    if (position_ == end_ && !exhausted_ && size - done >= kFirstBufferSize) {  // Large reads bypass the buffer.
      const size_t count = source_->Read(out + done, size - done);
      exhausted_ = count == 0;
      buffer_offset_ += end_ + count;
      position_ = end_ = 0;
      done += count;
      continue;
    }
    if (!Fill(1)) break;
    const size_t count = std::min(size - done, end_ - position_);
    std::memcpy(out + done, buffer_.data() + position_, count);
    position_ += count;
    done += count;
  }
  return done;
}

size_t ByteReader::ReadSome(void* destination, size_t size) {
  return Fill(1) ? Read(destination, std::min(size, end_ - position_)) : 0;
}

void ByteReader::Seek(uint64_t offset) {
  if (offset < buffer_offset_ || offset > buffer_offset_ + end_) {
    offset = std::min(offset, buffer_offset_ + end_ + source_->BytesLeft().value_or(0));
    source_->Move(static_cast<int64_t>(offset - (buffer_offset_ + end_)));
    buffer_offset_ = offset;
    end_ = 0;
    exhausted_ = false;
  }
  position_ = offset - buffer_offset_;
}

void ByteReader::BeginText() {
  const int first = Peek();
  if (first != 0xEF && first != 0xFE && first != 0xFF) return;
  if (Peek(3) == "\xEF\xBB\xBF") return Skip(3);
  WithContext(name_, [&] { RefuseForeignContent(Peek(4)); });
}

void ByteReader::RefuseZeroByte(const std::string& line) {
  const std::string_view ahead = Peek(32);
  if (line_number_ <= 2) WithContext(name_, [&] { RefuseForeignContent(line + std::string(ahead)); });
  if (ahead.substr(1).starts_with('B')) {
    Fail("{}: expected text, found a binary model, or an archive, which is read with 'ark:'", LineLocation());
  }
  Fail("{}: damaged at byte {}, or a binary file: expected text, found a zero byte", LineLocation(), offset());
}

bool ByteReader::ReadLine(std::string& line) {
  line.clear();
  BeginText();
  if (Peek() == kEnd) return false;
  ++line_number_;
  while (Fill(1)) {
    const char* begin = buffer_.data() + position_;
    const char* limit = buffer_.data() + end_;
    const char* stop = std::find_if(begin, limit, [](char c) { return c == '\n' || c == '\r' || c == '\0'; });
    if (line.size() + (stop - begin) > kMaxLineLength) {
      Fail("{}: the line is longer than the limit of {} bytes", LineLocation(), kMaxLineLength);
    }
    line.append(begin, stop);
    position_ += stop - begin;
    if (stop == limit) continue;
    if (*stop == '\0') RefuseZeroByte(line);
    if (Get() == '\r' && Peek() == '\n') Get();
    break;
  }
  if (line_number_ == 1) WithContext(name_, [&] { RefuseForeignContent(line); });
  DropByteOrderMarks(line);
  return true;
}

bool ByteReader::ReadNonBlankLine(std::string& line) {
  while (ReadLine(line)) {
    const std::string_view content = Trim(line);
    if (content.size() != line.size()) line = std::string(content);
    if (!line.empty()) return true;
  }
  return false;
}

std::string ByteReader::LineLocation() const { return fmt::format("{}:{}", name_, line_number_); }

}  // namespace doppio
