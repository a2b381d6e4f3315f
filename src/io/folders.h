// Small things that the owners of whole folders need.
#pragma once

#include <cstdint>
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

// Tells one version of a file from another. All are 0 if there is no such file.
struct FileStamp {
  uint64_t inode = 0;
  int64_t size = 0;
  int64_t written = 0;  // In nanoseconds.

  bool operator==(const FileStamp&) const = default;
};
FileStamp StampOf(const std::string& path);

// Waits for its turn among the processes that lock this file. The file is made if need be, and removed at the end if it
// is empty. Where the file system has no locks, it does not wait.
class TurnLock : Pinned {
 public:
  explicit TurnLock(std::string path);
  ~TurnLock();

  void Append(std::string_view text);  // And syncs it.
  void Clear();

 private:
  std::string path_;
  int descriptor_ = -1;
};

// Keeps other processes that ask for it out of a folder, until this is destroyed or the process dies in any way.
class FolderLock : Pinned {
 public:
  explicit FolderLock(const std::string& folder);
  ~FolderLock();

 private:
  int descriptor_;
};

}  // namespace doppio::io
