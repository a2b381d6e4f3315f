#include "io/staged-file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <utility>

#include "base/error.h"

namespace doppio::io {
namespace {

constexpr mode_t kNewFileMode = 0666;

// Global, since a signal handler can reach nothing else.
std::array<std::atomic<const char*>, 4096> hidden_paths;
std::atomic<int> signal_holders;
std::atomic<int> postponed_signal;

void ReplaceSlot(const char* from, const char* to) {
  for (std::atomic<const char*>& slot : hidden_paths) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return;
  }
}

std::string DescriptorPath(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

// Some file systems cannot.
bool Sync(int descriptor) {
  int result = 0;
  while ((result = fsync(descriptor)) != 0 && errno == EINTR) {
  }
  return result == 0 || errno == EINVAL || errno == ENOTSUP;
}

}  // namespace

std::optional<std::string> FindRegularFile(std::string path) {
  constexpr int kMostLinks = 40;
  for (int links = 0; links < kMostLinks && !path.starts_with("/proc/") && !path.starts_with("/dev/fd/"); ++links) {
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode)) return path;
    std::array<char, PATH_MAX> target{};
    if (readlink(path.c_str(), target.data(), target.size() - 1) < 0) break;
    path.resize(target[0] == '/' ? 0 : path.find_last_of('/') + 1);
    path += target.data();
  }
  return std::nullopt;
}

bool IsHiddenName(std::string_view name) {
  return name.starts_with(".doppio-") && name.ends_with(".tmp") && name.find('/') == std::string_view::npos;
}

void SyncFolder(const std::string& folder) {
  const int descriptor = open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;  // One may write in a folder without the right to read it.
  const bool synced = Sync(descriptor);
  const std::string reason = SystemReason();
  close(descriptor);
  if (!synced) Fail(ErrorKind::kSystem, "cannot sync the folder '{}': {}", folder, reason);
}

// Over NFS, a request that is sent twice can fail though it has worked.
void MoveFile(const std::string& from, const std::string& to) {
  struct stat source {};
  struct stat target {};
  if (stat(from.c_str(), &source) == 0 && std::rename(from.c_str(), to.c_str()) == 0) return;
  const int reason = errno;
  if (stat(to.c_str(), &target) == 0 && target.st_dev == source.st_dev && target.st_ino == source.st_ino) return;
  errno = reason;
  Fail(SystemKind(), "{}", SystemReason());
}

template <typename Create>
void StagedFile::TakeHiddenName(Create create) {
  static std::atomic<int> serial;
  const SignalsHeld held;  // Until a handler can find the name.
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
  const mode_t mode = replaces ? 0600 : kNewFileMode;
  if (!OpenNameless(mode)) {
    TakeHiddenName([&](const std::string& name) {
      descriptor_ = open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
      return descriptor_ >= 0;
    });
  }
  if (descriptor_ <= STDERR_FILENO) {  // A program that has closed one of these may still print to it.
    close(std::exchange(descriptor_, fcntl(descriptor_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)));
    if (descriptor_ < 0) Fail(SystemKind(), "{}", SystemReason());
  }
  if (!replaces) return;
  const bool same_group = fchown(descriptor_, old.st_uid, old.st_gid) == 0 || fchown(descriptor_, -1, old.st_gid) == 0;
  fchmod(descriptor_, same_group ? old.st_mode & 0777 : (old.st_mode & 0707) | (old.st_mode & 7) << 3);
}

bool StagedFile::OpenNameless(mode_t mode) {
  descriptor_ = open((FolderOf(path_) + ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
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

const std::string& StagedFile::Seal() {
  if (descriptor_ < 0) return hidden_path_;
  if (!Sync(descriptor_)) Fail(SystemKind(), "{}", SystemReason());
  if (hidden_path_.empty()) {  // A link cannot replace a file, so it goes by way of a hidden name.
    TakeHiddenName([&](const std::string& name) {
      return linkat(AT_FDCWD, DescriptorPath(descriptor_).c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
    });
  }
  if (close(std::exchange(descriptor_, -1)) != 0) Fail(SystemKind(), "{}", SystemReason());
  return hidden_path_;
}

void StagedFile::Release() {
  ReplaceSlot(hidden_path_.c_str(), nullptr);
  hidden_path_.clear();
}

void StagedFile::Publish() {
  MoveFile(Seal(), path_);
  Release();
  SyncFolder(FolderOf(path_));
}

SignalsHeld::SignalsHeld() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before_);
  ++signal_holders;
}

SignalsHeld::~SignalsHeld() {
  const int postponed = --signal_holders == 0 ? postponed_signal.exchange(0) : 0;
  pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  if (postponed != 0) std::raise(postponed);
}

bool PostponeSignal(int signal_number) {
  postponed_signal = signal_number;
  return signal_holders > 0;
}

void RemoveHiddenFiles() {
  for (const std::atomic<const char*>& slot : hidden_paths) {
    if (const char* path = slot.load()) unlink(path);
  }
}

}  // namespace doppio::io
