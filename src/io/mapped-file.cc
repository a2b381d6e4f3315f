#include "io/mapped-file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

namespace doppio::io {

MappedFile::MappedFile(const std::string& path) : path_(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) Fail(SystemKind(), "cannot open {}: {}", path, SystemReason());
  struct stat status {};
  void* data = MAP_FAILED;
  if (fstat(descriptor_, &status) == 0) data = mmap(nullptr, status.st_size, PROT_READ, MAP_SHARED, descriptor_, 0);
  if (data == MAP_FAILED) {
    const std::string reason = SystemReason();
    close(descriptor_);
    Fail(ErrorKind::kSystem, "cannot map {} into memory: {}", path, reason);
  }
  bytes_ = {static_cast<const char*>(data), static_cast<size_t>(status.st_size)};
  written_ = status.st_mtim;
}

MappedFile::~MappedFile() {
  munmap(const_cast<char*>(bytes_.data()), bytes_.size());
  close(descriptor_);
}

void MappedFile::CheckUnchanged() const {
  struct stat status {};
  if (fstat(descriptor_, &status) == 0 && status.st_size == std::ssize(bytes_) &&
      status.st_mtim.tv_sec == written_.tv_sec && status.st_mtim.tv_nsec == written_.tv_nsec) {
    return;
  }
  Fail(ErrorKind::kSystem, "{} was overwritten while it was in use; to replace it safely, move a new file over it",
       path_);
}

}  // namespace doppio::io
