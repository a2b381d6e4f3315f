// A model folder while nnet3-fit works in it.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fit/data/corpus.h"
#include "fit/data/guesses.h"
#include "fit/setup/console.h"
#include "fit/setup/options.h"
#include "fit/train/checkpoint.h"
#include "io/folders.h"
#include "recognizer/folder/model-folder.h"

namespace doppio::fit {

// The options of a run and digests of its inputs, by name.
using RunSettings = std::map<std::string, std::string>;

// Only the first rank of a job touches the folder; for the others it stays empty.
//
// Even with `overwrite`, an earlier run's checkpoint is kept, and its model stays until the new one is complete.
class RunFolder {
 public:
  // Makes and locks the folder. It is an Error if files of something else are in the way.
  RunFolder(const std::string& path, const FitOptions& options, Console& console);

  std::string File(std::string_view name) const { return path_ + "/" + std::string(name); }

  // Adds to what is known of this run. Where that differs from the earlier run, this one Departs from it.
  void Note(const RunSettings& settings);

  // The same for what is no reason to give up an unfinished run. A difference from that only gets a warning.
  void NoteMildly(const RunSettings& settings);

  // Adds what later runs may compare, and this one does not.
  void Record(const RunSettings& settings);

  // The earlier run is not to be continued. That is an Error without `overwrite`.
  void Depart(const std::string& differences);

  // Whether the folder holds the work of a run that was kept so far.
  bool has_earlier_run() const { return earlier_.has_value(); }
  bool IsFinished() const { return earlier_ && finished_; }

  // As lines of name=value. Empty if there is no earlier run.
  std::string EarlierSettings() const;

  // Empty if there is no earlier run. Of one from release 0.1.0 it has at most the dropped utterances.
  // `listed` is as in Read.
  Manifest ReadManifest(FunctionRef<bool(std::string_view)> listed) const;

  // Whether the earlier run is of that release, which took all text as `exact_text` does.
  bool PredatesTidyText() const { return earlier_ && !earlier_->contains("--exact-text"); }

  // These four are for after the last Note.
  // The earlier run's state. `fresh` gives the network that this run makes for so many pdfs.
  Checkpoint Resume(FunctionRef<const Nnet&(int32_t)> fresh) const;
  void Begin(const Corpus& corpus);
  void ListGuesses(const Guesses& guesses) const;
  void Finish(const recognizer::WholeModel& model, const Corpus& corpus);

 private:
  std::vector<std::string> FindForeignFiles(const FitOptions& options) const;
  void FindFinishedRun();
  std::string CopyAside(std::string_view stem, std::span<const std::string> names) const;

  std::string path_;
  bool overwrite_;
  Console& console_;
  std::optional<io::FolderLock> lock_;
  std::optional<RunSettings> earlier_;
  bool finished_ = false;  // The earlier run.
  RunSettings settings_;
  std::vector<std::string> foreign_;  // The user's files that this run will replace.
};

}  // namespace doppio::fit
