#include "fit/train/run-folder.h"

#include "base/error.h"
#include "base/text.h"
#include "cluster/ranks.h"
#include "io/file.h"

namespace doppio::fit {
namespace {

constexpr std::string_view kSettings = "settings.txt";  // Those of the model.
constexpr std::string_view kUnfinishedSettings = "checkpoint.txt";

std::string OnOneLine(std::string_view value) { return Printable(Trim(value), 4 * value.size()); }

std::string ToText(const RunSettings& settings) {
  std::string lines;
  for (const auto& [name, value] : settings) lines += fmt::format("{}={}\n", name, OnOneLine(value));
  return lines;
}

RunSettings ReadRunSettings(const std::string& path) {
  RunSettings settings;
  ForEachLine(path, [&](std::string_view line) {
    const size_t equals = line.find('=');
    if (equals == std::string_view::npos) Fail("expected name=value");
    settings[std::string(line.substr(0, equals))] = line.substr(equals + 1);
  });
  return settings;
}

// Such as "--srand was 0 and is now 1; the lexicon changed", or "" if they agree. An option that only `now` has is new
// in this release, and is no difference.
std::string DescribeDifferences(const RunSettings& before, const RunSettings& now) {
  std::vector<std::string> differences;
  for (const auto& [name, value] : now) {
    const auto old = before.find(name);
    if (old == before.end() || old->second == OnOneLine(value)) continue;
    differences.push_back(name.starts_with("--") ? fmt::format("{} was '{}' and is now '{}'", name, old->second, value)
                                                 : name + " changed");
  }
  return Join(differences, "; ");
}

// Apart from the size of the output layers, which realigning changes.
bool HaveSameParts(const Nnet& a, const Nnet& b) {
  if (a.NumComponents() != b.NumComponents()) return false;
  for (int32_t i = 0; i < a.NumComponents(); ++i) {
    if (a.ComponentName(i) != b.ComponentName(i) || a.component(i).Type() != b.component(i).Type()) return false;
  }
  return true;
}

}  // namespace

RunFolder::RunFolder(const std::string& path, bool overwrite) : path_(path), overwrite_(overwrite) {
  if (!cluster::CurrentRanks().leads()) return;
  io::MakeFolder(path);
  lock_.emplace(path);
  if (io::PathExists(File("checkpoint")) && io::PathExists(File(kUnfinishedSettings))) {
    earlier_ = ReadRunSettings(File(kUnfinishedSettings));
  } else if (io::PathExists(File(kSettings)) && recognizer::IsModelFolder(path) && io::IsFolderComplete(path)) {
    earlier_ = ReadRunSettings(File(kSettings));
    finished_ = true;
  }
  if (io::PathExists(File(kSettings)) || io::PathExists(File(kUnfinishedSettings))) return;
  std::vector<const char*> names(recognizer::kModelFolderEntries.begin(), recognizer::kModelFolderEntries.end());
  names.insert(names.end(), {"checkpoint", "report.html"});
  for (const char* name : names) {
    if (overwrite || !io::PathExists(File(name))) continue;
    Fail("{} would be replaced, and is not from a run of nnet3-fit; choose another folder, or add `overwrite`",
         File(name));
  }
}

void RunFolder::Note(const RunSettings& settings) {
  settings_.insert(settings.begin(), settings.end());
  const std::string differences = earlier_ ? DescribeDifferences(*earlier_, settings) : "";
  if (differences.empty()) return;
  if (!overwrite_) {
    Fail("{} has {} that differs from this one: {}. Choose another folder, or add `overwrite` to start afresh", path_,
         IsFinished() ? "a finished run" : "an unfinished run", differences);
  }
  earlier_.reset();
}

bool RunFolder::IsFinished() const { return earlier_ && finished_; }

Checkpoint RunFolder::Resume(const Nnet& fresh) const {
  return WithContext("cannot resume; remove the checkpoint to start afresh", [&] {
    Checkpoint checkpoint = ReadCheckpoint(File("checkpoint"));
    const bool averages = checkpoint.num_averaged > 0;
    if (!HaveSameParts(checkpoint.nnet, fresh) || (averages && !HaveSameParts(checkpoint.average, fresh))) {
      Fail("{} has the network of another run", File("checkpoint"));
    }
    return checkpoint;
  });
}

void RunFolder::Begin() {
  if (earlier_) return;
  for (const char* name : {"checkpoint", "report.html", "fit.log"}) io::RemoveFile(File(name));
  io::WriteWholeFile(File(kUnfinishedSettings), ToText(settings_));
}

void RunFolder::Finish(const recognizer::ModelParts& model, const hmm::Tree& tree, const lang::Lexicon& lexicon) {
  io::FolderUpdate update(path_);
  recognizer::WriteModelFolder(update, model, tree, lexicon);
  update.WriteText(kSettings, ToText(settings_));
  update.Commit();
  io::RemoveFile(File("checkpoint"));
  io::RemoveFile(File(kUnfinishedSettings));
}

}  // namespace doppio::fit
