// A model folder while nnet3-fit works in it.
#pragma once

#include <optional>
#include <string>

#include <map>
#include "fit/train/checkpoint.h"
#include "io/folders.h"
#include "recognizer/folder/model-folder.h"

namespace doppio::fit {

// The options of a run and digests of its inputs, by name.
using RunSettings = std::map<std::string, std::string>;

// Only the first rank of a job touches the folder; for the others it stays empty.
//
// Even with `overwrite`, an earlier run's checkpoint stays until the new run is ready to start, and its model until the
// new one is complete.
class RunFolder {
 public:
  // Makes and locks the folder. It is an Error if files of something else are in the way.
  RunFolder(const std::string& path, bool overwrite);

  std::string File(std::string_view name) const { return path_ + "/" + std::string(name); }

  // Adds to what is known of this run. It is an Error if an earlier run that may not be overwritten differs.
  void Note(const RunSettings& settings);

  // These four are for after the last Note.
  bool IsFinished() const;
  Checkpoint Resume(const Nnet& fresh) const;  // The earlier run's state. `fresh` is the network that this run makes.
  void Begin();
  void Finish(const recognizer::ModelParts& model, const hmm::Tree& tree, const lang::Lexicon& lexicon);

  // Whether the folder holds the work of a run that was kept so far.
  bool has_earlier_run() const { return earlier_.has_value(); }

 private:
  std::string path_;
  bool overwrite_;
  std::optional<io::FolderLock> lock_;
  std::optional<RunSettings> earlier_;
  bool finished_ = false;  // The earlier run.
  RunSettings settings_;
};

}  // namespace doppio::fit
