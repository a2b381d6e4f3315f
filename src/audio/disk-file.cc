#include "audio/disk-file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/error.h"

namespace doppio::audio {
namespace {

class CountedSource final : public ByteSource {
 public:
  CountedSource(const std::string& path, uint64_t offset, NoiseCounters& counters)
      : file_(path, counters), position_(std::min<uint64_t>(offset, file_.size())) {}

  size_t Read(char* buffer, size_t size) override {
    size = std::min<uint64_t>(size, file_.size() - position_);
    if (size > 0) file_.Read(static_cast<int64_t>(position_), std::as_writable_bytes(std::span(buffer, size)));
    position_ += size;
    return size;
  }

  std::optional<uint64_t> BytesLeft() const override { return file_.size() - position_; }
  bool CanMove() const override { return true; }
  void Move(int64_t distance) override { position_ += distance; }

 private:
  DiskFile file_;
  uint64_t position_;
};

}  // namespace

std::unique_ptr<ByteSource> OpenCounted(const std::string& path, uint64_t offset, NoiseCounters& counters) {
  return std::make_unique<CountedSource>(path, offset, counters);
}

bool DiskFile::IsRegular(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

DiskFile::DiskFile(const std::string& path, NoiseCounters& counters)
    : name_(path), counters_(counters), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) Fail(SystemKind(), "cannot open {}: {}", name_, SystemReason());
  size_ = lseek(descriptor_, 0, SEEK_END);
}

DiskFile::DiskFile(NoiseCounters& counters) : counters_(counters) {
  const char* folder = std::getenv("TMPDIR");
  name_ = fmt::format("{}/doppio-audio-XXXXXX", folder != nullptr && *folder != '\0' ? folder : "/tmp");
  descriptor_ = mkostemp(name_.data(), O_CLOEXEC);
  if (descriptor_ < 0) Fail(SystemKind(), "cannot make the temporary file {}: {}", name_, SystemReason());
  unlink(name_.c_str());
}

DiskFile::~DiskFile() { close(descriptor_); }

int64_t DiskFile::FreeSpace() const {
  struct statvfs status {};
  return fstatvfs(descriptor_, &status) == 0 ? static_cast<int64_t>(status.f_bavail * status.f_frsize) : 0;
}

void DiskFile::Read(int64_t offset, std::span<std::byte> out) {
  counters_.bytes_read += std::ssize(out);
  if (next_offset_.exchange(offset + std::ssize(out)) != offset) ++counters_.seeks;
  while (!out.empty()) {
    const ssize_t count = pread(descriptor_, out.data(), out.size(), offset);
    if (count == 0) Fail("{} is truncated at byte {}", name_, offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) Fail(SystemKind(), "cannot read {}: {}", name_, SystemReason());
    out = out.subspan(count);
    offset += count;
  }
}

void DiskFile::Append(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) Fail(SystemKind(), "cannot write {}: {}", name_, SystemReason());
    bytes = bytes.subspan(count);
    size_ += count;
  }
}

}  // namespace doppio::audio
