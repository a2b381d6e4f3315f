// Small things that the owners of whole folders need.
#pragma once

#include <string>
#include <string_view>

#include "base/pinned.h"

namespace doppio::io {

bool PathExists(const std::string& path);
bool IsFolder(const std::string& path);

// With its parents, unless it exists.
void MakeFolder(const std::string& path);
void RemoveFile(const std::string& path);

// Takes the path literally.
std::string ReadWholeFile(const std::string& path);

// Takes any name that Output does. A file appears only when it is whole.
void WriteWholeFile(const std::string& wxfilename, std::string_view bytes);

// Keeps other processes that ask for it out of a folder, until this is destroyed or the process dies in any way.
class FolderLock : Pinned {
 public:
  explicit FolderLock(const std::string& folder);
  ~FolderLock();

 private:
  int descriptor_;
};

}  // namespace doppio::io
