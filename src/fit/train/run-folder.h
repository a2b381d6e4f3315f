// A model folder while nnet3-fit works in it.
#pragma once

#include <optional>
#include <string>

#include "fit/files.h"
#include "fit/train/checkpoint.h"

namespace doppio {

// Only the first rank of a job touches the folder; for the others it stays empty.
//
// Nothing that an earlier run achieved is removed unless the user asked for that, and the new run is ready to start.
class RunFolder {
 public:
  // Makes and locks the folder. It is an Error if files of something else are in the way.
  RunFolder(const std::string& path, bool overwrite);

  std::string File(std::string_view name) const { return path_ + "/" + std::string(name); }

  // Adds to what is known of this run. It is an Error if an earlier run that may not be overwritten differs.
  void Note(const RunSettings& settings);

  // These three are for after the last Note.
  bool IsFinished() const;
  std::optional<Checkpoint> ReadCheckpoint() const;
  void Begin();

  // Whether the folder holds the work of a run that was kept so far.
  bool has_earlier_run() const { return earlier_.has_value(); }

 private:
  std::string path_;
  bool overwrite_;
  std::optional<FolderLock> lock_;
  std::optional<RunSettings> earlier_;
  RunSettings settings_;
};

}  // namespace doppio
