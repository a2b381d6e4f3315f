#include "io/mapped-file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"

namespace doppio::io {

MappedFile::MappedFile(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) Fail(SystemKind(), "cannot open {}: {}", path, SystemReason());
  struct stat status {};
  void* data = MAP_FAILED;
  if (fstat(descriptor, &status) == 0) data = mmap(nullptr, status.st_size, PROT_READ, MAP_SHARED, descriptor, 0);
  const int reason = errno;
  close(descriptor);
  errno = reason;
  if (data == MAP_FAILED) Fail(SystemKind(), "cannot map {} into memory: {}", path, SystemReason());
  bytes_ = {static_cast<const char*>(data), static_cast<size_t>(status.st_size)};
}

MappedFile::~MappedFile() { munmap(const_cast<char*>(bytes_.data()), bytes_.size()); }

}  // namespace doppio::io
