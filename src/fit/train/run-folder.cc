#include "fit/train/run-folder.h"

#include "base/error.h"
#include "cluster/ranks.h"
#include "fit/model/model-folder.h"
#include "io/file.h"

namespace doppio {

RunFolder::RunFolder(const std::string& path, bool overwrite) : path_(path), overwrite_(overwrite) {
  if (!World().leads()) return;
  MakeFolder(path);
  lock_.emplace(path);
  if (PathExists(File("settings.txt"))) {
    if (IsModelFolder(path) || PathExists(File("checkpoint"))) earlier_ = ReadRunSettings(File("settings.txt"));
    return;
  }
  for (const char* name : {"final.mdl", "model.conf", "checkpoint", "tree", "phones.txt", "lexicon.txt",
                           "features.conf", "global_cmvn.stats", "graph", "report.html"}) {
    if (overwrite || !PathExists(File(name))) continue;
    Fail("{} would be replaced, and is not from a run of nnet3-fit; choose another folder, or add --overwrite",
         File(name));
  }
}

void RunFolder::Note(const RunSettings& settings) {
  settings_.insert(settings.begin(), settings.end());
  const std::string differences = earlier_ ? DescribeDifferences(*earlier_, settings) : "";
  if (differences.empty()) return;
  if (!overwrite_) {
    Fail("{} has {} that differs from this one: {}. Choose another folder, or add --overwrite to start afresh", path_,
         IsFinished() ? "a finished run" : "an unfinished run", differences);
  }
  earlier_.reset();
}

bool RunFolder::IsFinished() const { return earlier_ && !PathExists(File("checkpoint")); }

std::optional<Checkpoint> RunFolder::ReadCheckpoint() const {
  if (!earlier_) return std::nullopt;
  return WithContext("cannot resume; remove the checkpoint to start afresh",
                     [&] { return ReadObject<Checkpoint>(File("checkpoint")); });
}

void RunFolder::Begin() {
  if (earlier_) return;
  for (const char* name : {"model.conf", "checkpoint", "final.mdl", "report.html", "fit.log"}) RemoveFile(File(name));
  WriteRunSettings(File("settings.txt"), settings_);
}

}  // namespace doppio
