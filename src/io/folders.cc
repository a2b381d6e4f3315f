#include "io/folders.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/error.h"
#include "io/file.h"
#include "io/staged-file.h"

namespace doppio::io {

bool PathExists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool IsFolder(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_directory(path, error);
}

void MakeFolder(const std::string& path) {
  if (IsFolder(path)) return;
  std::filesystem::path folder(path);
  if (!folder.has_filename()) folder = folder.parent_path();
  if (folder.has_parent_path() && !PathExists(folder.parent_path())) MakeFolder(folder.parent_path());
  std::error_code error;
  std::filesystem::create_directory(path, error);
  if (error) Fail(ErrorKind::kSystem, "cannot make the folder '{}': {}", path, error.message());
  SyncFolder(folder.parent_path());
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

FileStamp StampOf(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  return {status.st_ino, status.st_size, status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

// The file may have been removed by the time that it is locked.
TurnLock::TurnLock(std::string path) : path_(std::move(path)) {
  while (true) {
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor_ < 0) Fail(SystemKind(), "cannot write {}: {}", path_, SystemReason());
    while (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) {
    }
    struct stat status {};
    if (fstat(descriptor_, &status) != 0 || status.st_ino == StampOf(path_).inode) return;
    close(descriptor_);
  }
}

TurnLock::~TurnLock() {
  if (lseek(descriptor_, 0, SEEK_END) == 0) unlink(path_.c_str());
  close(descriptor_);
}

void TurnLock::Append(std::string_view text) {
  errno = ENOSPC;  // For a short write.
  if (write(descriptor_, text.data(), text.size()) != std::ssize(text) || (fsync(descriptor_) != 0 && errno != EINVAL))
    Fail(SystemKind(), "cannot write {}: {}", path_, SystemReason());
  SyncFolder(FolderOf(path_));
}

void TurnLock::Clear() {
  if (ftruncate(descriptor_, 0) != 0) Fail(SystemKind(), "cannot write {}: {}", path_, SystemReason());
}

FolderLock::FolderLock(const std::string& folder)
    : descriptor_(open((folder + "/.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) Fail(SystemKind(), "cannot write in {}: {}", folder, SystemReason());
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
  const bool taken = errno == EWOULDBLOCK;
  const std::string reason = SystemReason();
  close(descriptor_);
  if (taken) Fail(ErrorKind::kSystem, "another run is using {}; wait for it to end, or choose another folder", folder);
  Fail(ErrorKind::kSystem, "cannot lock {}: {}; choose a folder on a file system that has locks", folder, reason);
}

FolderLock::~FolderLock() { close(descriptor_); }

}  // namespace doppio::io
