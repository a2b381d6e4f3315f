#pragma once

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

 private:
  std::string_view bytes_;
};

}  // namespace doppio::io
