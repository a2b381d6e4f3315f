#include "io/staged-file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "base/error.h"

namespace doppio::io {
namespace {

constexpr mode_t kNewFileMode = 0666;

// Global, since a signal handler can reach nothing else.
std::array<std::atomic<const char*>, 4096> hidden_paths;

void ReplaceSlot(const char* from, const char* to) {
  for (std::atomic<const char*>& slot : hidden_paths) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return;
  }
}

std::string FolderOf(const std::string& path) { return path.substr(0, path.find_last_of('/') + 1); }
std::string DescriptorPath(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

}  // namespace

template <typename Create>
void StagedFile::TakeHiddenName(Create create) {
  static std::atomic<int> serial;
  std::string name;
  bool created = false;
  do {
    name = fmt::format("{}.doppio-{}-{}.tmp", FolderOf(path_), getpid(), serial++);
    created = create(name);
  } while (!created && errno == EEXIST);
  if (!created) Fail(SystemKind(), "{}", SystemReason());
  hidden_path_ = name;
  ReplaceSlot(nullptr, hidden_path_.c_str());
}

StagedFile::StagedFile(std::string path) : path_(std::move(path)) {
  struct stat old {};
  const bool replaces = stat(path_.c_str(), &old) == 0;
  if (replaces ? access(path_.c_str(), W_OK) != 0 : errno != ENOENT) Fail(SystemKind(), "{}", SystemReason());
  if (!OpenNameless()) {
    TakeHiddenName([&](const std::string& name) {
      descriptor_ = open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kNewFileMode);
      return descriptor_ >= 0;
    });
  }
  if (replaces) fchmod(descriptor_, old.st_mode & 0777);
}

bool StagedFile::OpenNameless() {
  descriptor_ = open((FolderOf(path_) + ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode);
  if (descriptor_ >= 0 && access(DescriptorPath(descriptor_).c_str(), F_OK) != 0) {
    close(std::exchange(descriptor_, -1));  // Without /proc it could never be given a name.
  }
  return descriptor_ >= 0;
}

StagedFile::~StagedFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (hidden_path_.empty()) return;
  unlink(hidden_path_.c_str());
  ReplaceSlot(hidden_path_.c_str(), nullptr);
}

void StagedFile::Publish() {
  if (hidden_path_.empty()) {  // A link cannot replace a file, so it goes by way of a hidden name.
    TakeHiddenName([&](const std::string& name) {
      return linkat(AT_FDCWD, DescriptorPath(descriptor_).c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
    });
  }
  if (close(std::exchange(descriptor_, -1)) != 0 || std::rename(hidden_path_.c_str(), path_.c_str()) != 0) {
    Fail(SystemKind(), "{}", SystemReason());
  }
  ReplaceSlot(hidden_path_.c_str(), nullptr);
  hidden_path_.clear();
}

void RemoveHiddenFiles() {
  for (const std::atomic<const char*>& slot : hidden_paths) {
    if (const char* path = slot.load()) unlink(path);
  }
}

}  // namespace doppio::io
