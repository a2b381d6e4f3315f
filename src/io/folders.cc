#include "io/folders.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/error.h"
#include "io/file.h"

namespace doppio::io {

bool PathExists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool IsFolder(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_directory(path, error);
}

void MakeFolder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) Fail(ErrorKind::kSystem, "cannot make the folder '{}': {}", path, error.message());
}

void RemoveFile(const std::string& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) Fail(SystemKind(), "cannot remove {}: {}", path, SystemReason());
}

std::string ReadWholeFile(const std::string& path) {
  constexpr size_t kPiece = 1 << 16;
  ByteReader file(OpenFile(path), path);
  std::string bytes;
  for (size_t count = kPiece; count == kPiece;) {
    const size_t start = bytes.size();
    bytes.resize(start + kPiece);
    count = file.Read(bytes.data() + start, kPiece);
    bytes.resize(start + count);
  }
  return bytes;
}

void WriteWholeFile(const std::string& wxfilename, std::string_view bytes) {
  Output output(wxfilename);
  output.Write(bytes);
  output.Commit();
}

FolderLock::FolderLock(const std::string& folder)
    : descriptor_(open((folder + "/.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) Fail(SystemKind(), "cannot write in {}: {}", folder, SystemReason());
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
  const bool taken = errno == EWOULDBLOCK;
  const std::string reason = SystemReason();
  close(descriptor_);
  if (taken) Fail(ErrorKind::kSystem, "another run is using {}; wait for it to end, or choose another folder", folder);
  Fail(ErrorKind::kSystem, "cannot lock {}: {}", folder, reason);
}

FolderLock::~FolderLock() { close(descriptor_); }

}  // namespace doppio::io
