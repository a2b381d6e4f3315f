// A file that takes its name only once it is whole. Until then it has no name at all where the file system allows that,
// so that not even a killed process leaves it behind. Elsewhere it has a hidden name, which is removed on errors, and
// by the launcher on the signals that can be caught.
#pragma once

#include <string>

#include "base/pinned.h"

namespace doppio::io {

class StagedFile : Pinned {
 public:
  // `path` is where the file will stand, and must not be a symbolic link. Errors give only the system's reason.
  explicit StagedFile(std::string path);
  ~StagedFile();

  int descriptor() const { return descriptor_; }

  // Closes the file and puts it in place of any older one, in one step.
  void Publish();

 private:
  bool OpenNameless();
  template <typename Create>
  void TakeHiddenName(Create create);

  std::string path_;
  std::string hidden_path_;
  int descriptor_ = -1;
};

// For the signal handler of a program that is about to die. It is async-signal-safe.
void RemoveHiddenFiles();

}  // namespace doppio::io
