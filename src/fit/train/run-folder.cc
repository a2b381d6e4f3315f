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
  foreign_ = FindForeignFiles(options);
  if (!foreign_.empty() && !overwrite_) {
    Fail("{} would be replaced, and is not from a run of nnet3-fit; choose another folder, or add `overwrite`",
         File(foreign_[0]));
  }
  for (const char* name : {"lexicon.txt", "lexiconp.txt"}) {
    if (IsSameFile(File(name), options.lexicon) && std::find(foreign_.begin(), foreign_.end(), name) == foreign_.end())
      foreign_.emplace_back(name);
  }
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
std::vector<std::string> RunFolder::FindForeignFiles(const FitOptions& options) const {
  const bool has_model = HoldsRunSettings(File(kSettings));
  const bool has_run = has_model || HoldsRunSettings(File(kUnfinishedSettings));
  std::vector<std::string_view> names;
  if (!has_model) names.assign(recognizer::kModelFolderEntries.begin(), recognizer::kModelFolderEntries.end());
  if (!has_model) names.insert(names.end(), {kSettings, kManifest});
  if (!has_run) names.insert(names.end(), {"checkpoint", kUnfinishedSettings, kUnfinishedManifest, "report.html"});
  if (!has_run && !io::PathExists(File(".lock")))
    names.insert(names.end(), {"fit.log", "dropped.txt", "network.xconfig"});
  std::vector<std::string> found;
  if (has_run && !has_model && io::PathExists(File("INCOMPLETE"))) return found;
  for (const std::string_view name : names) {
    if (io::StampOf(File(name)).size == 0 || (name == "network.xconfig" && IsSameFile(File(name), options.network)))
      continue;
    if (name == "fit.log" && (IsSameFile(File(name), "/dev/stderr") || IsSameFile(File(name), "/dev/stdout"))) continue;
    found.emplace_back(name);
  }
  return found;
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

void RunFolder::NoteMildly(const RunSettings& settings) {
  if (!earlier_ || finished_) return Note(settings);
  Record(settings);
  if (const std::string differences = DescribeDifferences(*earlier_, settings); !differences.empty())
    console_.Say("{:10} going on, though {} since the run began, or cannot be told to be the same",
                 "Warning:", differences);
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

std::string RunFolder::EarlierSettings() const { return earlier_ ? ToText(*earlier_) : ""; }

Manifest RunFolder::ReadManifest(FunctionRef<bool(std::string_view)> listed) const {
  const std::string path = File(finished_ ? kManifest : kUnfinishedManifest);
  Manifest manifest;
  if (PredatesTidyText() && !finished_ && io::PathExists(File("dropped.txt"))) {
    ForEachLine(File("dropped.txt"),
                [&](std::string_view line) { manifest.train[std::string(SplitWords(line)[0])].dropped = true; });
    manifest.valid = manifest.train;
  }
  if (!earlier_ || io::StampOf(path).size == 0) return manifest;
  ByteReader bytes(OpenFile(path), path);
  Reader in(bytes, true);
  WithContext(path, [&] { Read(in, manifest, listed); });
  return manifest;
}

Checkpoint RunFolder::Resume(FunctionRef<const Nnet&(int32_t)> fresh) const {
  return WithContext("cannot resume; remove the checkpoint to start afresh", [&] {
    Checkpoint checkpoint = ReadCheckpoint(File("checkpoint"));
    const bool averages = checkpoint.num_averaged > 0;
    const Nnet& own = fresh(checkpoint.targets.tree.NumPdfs());
    if (!HaveSameParts(checkpoint.nnet, own) || (averages && !HaveSameParts(checkpoint.average, own))) {
      Fail("{} has the network of another run", File("checkpoint"));
    }
    return checkpoint;
  });
}

std::string RunFolder::CopyAside(std::string_view stem, std::span<const std::string> names) const {
  std::string aside;
  for (int number = 1; aside.empty() || io::PathExists(aside); ++number)
    aside = File(fmt::format("{}{}", stem, number));
  io::FolderUpdate update(aside);
  for (const std::string& name : names) {
    if (io::PathExists(File(name))) update.WriteText(name, io::ReadWholeFile(File(name)));
  }
  update.Commit();
  return aside;
}

void RunFolder::Begin(const Corpus& corpus) {
  if (earlier_) return;
  if (!foreign_.empty())
    console_.Say("{:10} {} will be replaced; there are copies in {}", "Note:", Join(foreign_, ", "),
                 CopyAside(".backup/", foreign_));
  if (io::StampOf(File("checkpoint")).size > 0 && HoldsRunSettings(File(kUnfinishedSettings))) {
    const std::vector<std::string> names{"checkpoint", std::string(kUnfinishedSettings),
                                         std::string(kUnfinishedManifest), "dropped.txt", "fit.log"};
    console_.Say("{:10} the earlier run's checkpoint is now in {}, where that run's command can resume it",
                 "Note:", CopyAside("earlier-run-", names));
  }
  for (const char* name : {"checkpoint", "report.html", "fit.log"}) io::RemoveFile(File(name));
  io::SyncFolder(path_);
  io::WriteWholeFile(File(kUnfinishedSettings), ToText(settings_));
  io::WriteWholeFile(File(kUnfinishedManifest),
                     io::Encode([&](Writer& out) { Write(out, corpus.MakeManifest(false)); }));
}

// A list that the user has edited, or a file of theirs with its name, is kept.
void RunFolder::ListGuesses(const Guesses& guesses) const {
  const std::string name = "guesses.txt";
  const std::string text = guesses.ToText();
  const std::string old = io::StampOf(File(name)).size > 0 ? io::ReadWholeFile(File(name)) : "";
  if (old == text || (guesses.entries.empty() && !old.starts_with(Guesses::kHeading))) return;
  if (!old.empty()) console_.Say("{:10} the earlier {} is now in {}", "Note:", name, CopyAside(".backup/", {&name, 1}));
  guesses.entries.empty() ? io::RemoveFile(File(name)) : io::WriteWholeFile(File(name), text);
}

void RunFolder::Finish(const recognizer::WholeModel& model, const Corpus& corpus) {
  if (PredatesTidyText()) settings_.erase("--exact-text");
  if (const std::vector<std::string> names = recognizer::UsersFilesInTheWay(path_, model); !names.empty())
    console_.Say("{:10} {} will be replaced; there are copies in {}", "Note:", Join(names, ", "),
                 CopyAside(".backup/", names));
  io::FolderUpdate update(path_);
  recognizer::WriteModelFolder(update, model);
  update.WriteText(kSettings, ToText(settings_));
  update.WriteBinary(kManifest, [&](Writer& out) { Write(out, corpus.MakeManifest(true)); });
  update.Commit();
  for (const std::string_view name : {std::string_view("checkpoint"), kUnfinishedSettings, kUnfinishedManifest})
    io::RemoveFile(File(name));
}

}  // namespace doppio::fit
