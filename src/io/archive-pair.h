// An archive and its script are two files, and Kaldi's format does not tie them. So a writer leaves a note beside the
// archive while it replaces the two, and a reader looks for signs that its script is not the archive's.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "io/folders.h"
#include "io/staged-file.h"

namespace doppio::io {

// Gives both their names. Other writers of the archive, and signals, wait.
void PublishPair(StagedFile& archive, StagedFile& script);

// For the lines of one script. Several threads may use it.
class PairCheck : Pinned {
 public:
  // Before the script is opened.
  explicit PairCheck(std::string script);

  // After the key's value was read from this file, which has an offset or else is passed over. It is an Error if the
  // script is for another version of the archive.
  void Verify(const std::string& key, const std::string& file);

 private:
  bool IsReplacedWith(const std::string& archive) const;
  std::optional<std::string> OwnerOf(const std::string& archive, uint64_t offset, const std::string& key);

  std::string script_;
  FileStamp stamp_;
  int64_t renamed_;
  std::mutex mutex_;
  std::map<std::string, uint64_t> inodes_;                   // Of the archives that were found to be in order.
  std::optional<std::map<std::string, std::string>> files_;  // By key, once they are needed.
};

}  // namespace doppio::io
