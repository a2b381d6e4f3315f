// A file that takes its name only once it is whole and on the disk. Until then it has no name at all where the file
// system allows that, so that not even a killed process leaves it behind. Elsewhere it has a hidden name, which is
// removed on errors, and by the launcher on the signals that can be caught.
#pragma once

#include <csignal>
#include <optional>
#include <string>

#include "base/pinned.h"

namespace doppio::io {

// The regular file, present or future, that a path leads to through any symbolic links. Nothing for what must be
// written directly: a device, a named pipe, or an open descriptor such as /dev/stderr.
std::optional<std::string> FindRegularFile(std::string path);

// With its final slash, or empty.
inline std::string FolderOf(const std::string& path) { return path.substr(0, path.find_last_of('/') + 1); }

bool IsHiddenName(std::string_view name);

// Puts the folder's list of names on the disk.
void SyncFolder(const std::string& folder);

// In one step, in place of any older file.
void MoveFile(const std::string& from, const std::string& to);

class StagedFile : Pinned {
 public:
  // `path` is where the file will stand, and must not be a symbolic link. Errors give only the system's reason.
  explicit StagedFile(std::string path);
  ~StagedFile();

  int descriptor() const { return descriptor_; }
  const std::string& path() const { return path_; }

  // Syncs and closes the file, which then has a hidden name beside its path. Returns that.
  const std::string& Seal();

  // After that, the hidden file is the caller's to move or remove.
  void Release();

  // Seals it, moves it to its path, and syncs the folder.
  void Publish();

 private:
  bool OpenNameless(mode_t mode);
  template <typename Create>
  void TakeHiddenName(Create create);

  std::string path_;
  std::string hidden_path_;
  int descriptor_ = -1;
};

// While one lives, signals that would end the process wait, so that files which belong together all take their names.
class SignalsHeld : Pinned {
 public:
  SignalsHeld();
  ~SignalsHeld();

 private:
  sigset_t before_{};
};

// These two are for the signal handler of a program, and are async-signal-safe. A thread's mask does not keep a signal
// from the other threads, so the handler must return if the first is true; the signal is then raised again later.
bool PostponeSignal(int signal_number);
void RemoveHiddenFiles();

}  // namespace doppio::io
