#pragma once

#include <ctime>
#include <string>
#include <string_view>

#include "base/pinned.h"

namespace doppio::io {

// A regular file in memory. Its pages are read when they are first touched, and processes share them.
class MappedFile : Pinned {
 public:
  explicit MappedFile(const std::string& path);
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

  // It is an Error if the file has been written to, since the bytes may then be others, or be gone.
  void CheckUnchanged() const;

 private:
  std::string path_;
  int descriptor_;
  timespec written_{};
  std::string_view bytes_;
};

}  // namespace doppio::io
