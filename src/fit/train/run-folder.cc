#include "fit/train/run-folder.h"

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "cluster/ranks.h"
#include "io/bytes.h"
#include "io/file.h"
#include "io/staged-file.h"

namespace doppio::fit {
namespace {

constexpr std::string_view kSettings = "settings.txt";  // Those of the model.
constexpr std::string_view kUnfinishedSettings = "checkpoint.txt";
constexpr std::string_view kManifest = "fit.manifest";
constexpr std::string_view kUnfinishedManifest = "checkpoint.manifest";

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

// A user's own file may have the name.
bool HoldsRunSettings(const std::string& path) {
  return io::PathExists(path) && !io::IsFolder(path) &&
         io::ReadWholeFile(path).find("\nthe utterances, speakers or transcripts=") != std::string::npos;
}

bool IsSameFile(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored);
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

RunFolder::RunFolder(const std::string& path, const FitOptions& options, Console& console)
    : path_(path), overwrite_(options.overwrite), console_(console) {
  if (!cluster::CurrentRanks().leads()) return;
  const bool whole = io::SettleFolder(path);
  CheckNothingIsInTheWay(options.network);
  if (!whole && !io::PathExists(File(kUnfinishedSettings))) io::CheckFolderIsComplete(path);
  io::MakeFolder(path);
  lock_.emplace(path);
  if (io::PathExists(File("checkpoint")) && io::PathExists(File(kUnfinishedSettings))) {
    earlier_ = ReadRunSettings(File(kUnfinishedSettings));
  } else if (whole && HoldsRunSettings(File(kSettings))) {
    FindFinishedRun();
  }
}

// An empty file, as after a power cut, has nothing to lose.
void RunFolder::CheckNothingIsInTheWay(const std::string& network) const {
  if (overwrite_) return;
  const bool has_model = HoldsRunSettings(File(kSettings));
  const bool has_run = has_model || HoldsRunSettings(File(kUnfinishedSettings));
  std::vector<std::string_view> names;
  if (!has_model) names.assign(recognizer::kModelFolderEntries.begin(), recognizer::kModelFolderEntries.end());
  if (!has_model) names.insert(names.end(), {kSettings, kManifest});
  if (!has_run) names.insert(names.end(), {"checkpoint", kUnfinishedSettings, kUnfinishedManifest, "report.html"});
  if (!has_run && !io::PathExists(File(".lock")))
    names.insert(names.end(), {"fit.log", "dropped.txt", "network.xconfig"});
  if (has_run && !has_model && io::PathExists(File("INCOMPLETE"))) return;
  for (const std::string_view name : names) {
    if (io::StampOf(File(name)).size == 0 || (name == "network.xconfig" && IsSameFile(File(name), network))) continue;
    if (name == "fit.log" && (IsSameFile(File(name), "/dev/stderr") || IsSameFile(File(name), "/dev/stdout"))) continue;
    Fail("{} would be replaced, and is not from a run of nnet3-fit; choose another folder, or add `overwrite`",
         File(name));
  }
}

// A finished run counts only if its model can be used.
void RunFolder::FindFinishedRun() {
  earlier_ = ReadRunSettings(File(kSettings));
  finished_ = true;
  try {
    recognizer::ReadModelFolder(path_);
    if (io::StampOf(File("tree")).size == 0) Fail("it has no tree");
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kUnsupported) throw;
    if (!overwrite_ && io::StampOf(File("final.mdl")).size > 0)
      Fail("{} has a finished run whose model cannot be used: {}. Add `overwrite` to train again", path_, error.what());
    console_.Say("{:10} training again, since the earlier model cannot be used: {}", "Note:", error.what());
    earlier_.reset();
  }
}

void RunFolder::Record(const RunSettings& settings) {
  for (const auto& [name, value] : settings) settings_[name] = value;
}

void RunFolder::Note(const RunSettings& settings) {
  Record(settings);
  if (const std::string differences = earlier_ ? DescribeDifferences(*earlier_, settings) : ""; !differences.empty())
    Depart(differences);
}

void RunFolder::Depart(const std::string& differences) {
  if (!earlier_) return;
  const std::string_view run = IsFinished() ? "a finished run" : "an unfinished run";
  if (!overwrite_) {
    Fail("{} has {} that differs from this one: {}. Choose another folder, or add `overwrite` to start afresh", path_,
         run, differences);
  }
  console_.Say("{:10} starting afresh, since {} has {} that differs from this one: {}", "Note:", path_, run,
               differences);
  earlier_.reset();
}

Manifest RunFolder::ReadManifest() const {
  const std::string path = File(finished_ ? kManifest : kUnfinishedManifest);
  Manifest manifest;
  if (!earlier_ || io::StampOf(path).size == 0) return manifest;
  WithContext(path, [&] { io::Decode(io::ReadWholeFile(path), path, [&](Reader& in) { Read(in, manifest); }); });
  return manifest;
}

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

// The subfolder is a run's folder like any other.
void RunFolder::SetCheckpointAside() {
  std::string aside;
  for (int number = 1; aside.empty() || io::PathExists(aside); ++number)
    aside = File(fmt::format("earlier-run-{}", number));
  io::FolderUpdate update(aside);
  for (const std::string_view name :
       {std::string_view("checkpoint"), kUnfinishedSettings, kUnfinishedManifest, std::string_view("fit.log")}) {
    if (io::PathExists(File(name))) update.WriteText(name, io::ReadWholeFile(File(name)));
  }
  update.Commit();
  console_.Say("{:10} the earlier run's checkpoint is now in {}, where that run's command can resume it",
               "Note:", aside);
}

void RunFolder::Begin(const Manifest& manifest) {
  if (earlier_) return;
  if (io::StampOf(File("checkpoint")).size > 0) SetCheckpointAside();
  for (const char* name : {"checkpoint", "report.html", "fit.log"}) io::RemoveFile(File(name));
  io::SyncFolder(path_);
  io::WriteWholeFile(File(kUnfinishedSettings), ToText(settings_));
  io::WriteWholeFile(File(kUnfinishedManifest), io::Encode([&](Writer& out) { Write(out, manifest); }));
}

// A model is passed on to others, so its manifest has no transcripts and no speakers.
void RunFolder::Finish(const recognizer::ModelParts& model, const hmm::Tree& tree, const lang::Lexicon& lexicon,
                       Manifest manifest) {
  for (Manifest::List* list : {&manifest.train, &manifest.valid}) {
    for (auto& [id, entry] : *list) entry = {entry.dropped, entry.measures};
  }
  if (PredatesTidyText()) settings_.erase("--exact-text");
  io::FolderUpdate update(path_);
  recognizer::WriteModelFolder(update, model, tree, lexicon);
  update.WriteText(kSettings, ToText(settings_));
  update.WriteBinary(kManifest, [&](Writer& out) { Write(out, manifest); });
  update.Commit();
  for (const std::string_view name : {std::string_view("checkpoint"), kUnfinishedSettings, kUnfinishedManifest})
    io::RemoveFile(File(name));
}

}  // namespace doppio::fit
