#include "data/fix-data-dir.h"

#include <filesystem>
#include <set>
#include <vector>

#include "base/log.h"
#include "base/text.h"
#include "base/unicode.h"
#include "data/data-tables.h"
#include "io/folder-update.h"
#include "io/folders.h"

namespace doppio::data {
namespace {

using Kind = DataFault::Kind;

// spk2utt is made anew, so what is wrong in it matters only if it is the one record of the speakers.
void RefuseAmbiguity(const DataTables& tables, size_t max_warnings) {
  const std::string derived = tables["spk2utt"].path + ":";
  std::vector<DataFault> faults;
  for (const DataFault& fault : tables.faults()) {
    const bool matters = !tables["utt2spk"].exists || !fault.location.starts_with(derived);
    if (fault.kind == Kind::kAmbiguous && matters) faults.push_back(fault);
  }
  if (faults.empty()) return;
  WarnOf({faults.begin() + 1, faults.end()}, max_warnings);
  Fail("{}. Nothing was changed", faults.front().ToString());
}

// From spk2utt if there is one. Otherwise each utterance is its own speaker.
void SupplySpeakers(DataTables& tables, const std::string& folder) {
  DataFile& utt2spk = tables["utt2spk"];
  for (const auto& [speaker, line] : tables["spk2utt"].lines) {
    for (const std::string_view word : SplitWords(line.file)) {
      const std::string id(word);
      const io::ScriptLine& entry =
          utt2spk.lines.try_emplace(id, io::ScriptLine{id, speaker, line.location}).first->second;
      if (entry.file == speaker) continue;
      Fail("{}: utterance '{}' has another speaker at {}. Nothing was changed", line.location, Printable(id),
           entry.location);
    }
  }
  if (tables["spk2utt"].exists) return;
  for (const std::string_view name : {"segments", "wav.scp", "feats.scp"}) {
    if (!tables[name].exists) continue;
    for (const auto& [id, line] : tables[name].lines) utt2spk.lines[id] = {id, id, line.location};
    return Log("There is no utt2spk, so each utterance becomes its own speaker.");
  }
  Fail("{} is not a data directory: it has no utt2spk, wav.scp or feats.scp", folder);
}

// Why an utterance of utt2spk cannot be kept, or "".
std::string WhatIsLacking(const DataTables& tables, const io::ScriptLine& utterance) {
  for (const DataFileType& type : DataFileTypes()) {
    const DataFile& file = tables[type.name];
    if (!file.exists || type.name == "spk2utt") continue;
    const std::string key = tables.KeyOf(type.keys, utterance).value_or(utterance.key);
    if (!file.lines.contains(key)) return fmt::format("{} has no usable line for '{}'", file.path, Printable(key));
  }
  return "";
}

// Returns a fault for each utterance that goes.
std::vector<DataFault> DropIncompleteUtterances(DataTables& tables) {
  std::map<std::string, DataFault> dropped;
  const auto drop = [&](const io::ScriptLine& line, const std::string& why) {
    dropped.try_emplace(line.key, DataFault{Kind::kSkipped, line.location, line.key, "dropped, since " + why});
  };
  auto& kept = tables["utt2spk"].lines;
  for (const auto& [id, line] : kept) {
    if (const std::string why = WhatIsLacking(tables, line); !why.empty()) drop(line, why);
  }
  for (const auto& [id, fault] : dropped) kept.erase(id);

  for (const DataFileType& type : DataFileTypes()) {
    DataFile& file = tables[type.name];
    if (!file.exists || type.name == "utt2spk") continue;
    std::set<std::string> wanted;
    for (const auto& [id, line] : kept) wanted.insert(tables.KeyOf(type.keys, line).value_or(""));
    const bool by_utterance =
        type.keys == KeyKind::kUtterance || (type.keys == KeyKind::kRecording && !tables["segments"].exists);
    std::erase_if(file.lines, [&](const auto& entry) {
      if (wanted.contains(entry.first)) return false;
      if (by_utterance) drop(entry.second, "utt2spk has no usable line for it");
      return true;
    });
  }
  std::vector<DataFault> faults;
  faults.reserve(dropped.size());
  for (auto& [id, fault] : dropped) faults.push_back(std::move(fault));
  return faults;
}

// Fields get one space between them. In a script, what follows the key is a path or a command, and stays as it is.
std::string Format(const DataFile& file) {
  std::string text;
  for (const auto& [key, line] : file.lines) {
    text += key;
    for (const std::string_view field :
         file.path.ends_with(".scp") ? std::vector<std::string_view>{line.file} : SplitAtAnySpace(line.file)) {
      (text += ' ') += field;
    }
    text += '\n';
  }
  return text;
}

// Relative to the data directory.
std::string NewBackupFolder(const std::string& folder) {
  for (int number = 1;; ++number) {
    std::string name = fmt::format(".backup/{}", number);
    if (!io::PathExists(fmt::format("{}/{}", folder, name))) return name;
  }
}

void WriteChanges(const DataTables& tables, const std::string& folder) {
  const std::string backup = NewBackupFolder(folder);
  io::FolderUpdate update(folder);
  std::vector<std::string> changed;
  for (const DataFileType& type : DataFileTypes()) {
    const DataFile& file = tables[type.name];
    if (!file.exists && file.lines.empty()) continue;
    const std::string text = Format(file);
    const std::string old = file.exists ? io::ReadWholeFile(file.path) : "";
    if (file.exists && old == text) continue;
    if (std::error_code ignored; std::filesystem::is_symlink(file.path, ignored)) {
      Fail("{} needs repair, but it is a link, so others may share it; replace it with a copy. Nothing was changed",
           file.path);
    }
    if (file.exists)
      update.WriteText(fmt::format("{}/{}", backup, type.name), old);  // First, so that it is saved first.
    update.WriteText(type.name, text);
    changed.emplace_back(type.name);
  }
  if (changed.empty() && io::SettleFolder(folder)) return Log("No file needed a change.");
  update.Commit();
  const std::string saved = folder + "/" + backup;
  Log("Wrote {}.{}", Join(changed, ", "), io::PathExists(saved) ? " The old files are in " + saved : "");
}

}  // namespace

void FixDataFolder(const FixDataOptions& options, const std::string& folder) {
  io::SettleFolder(folder);
  DataTables tables(folder);
  RefuseAmbiguity(tables, options.max_warnings);
  if (!tables["utt2spk"].exists) SupplySpeakers(tables, folder);

  std::vector<DataFault> losses = tables.faults();
  std::erase_if(losses, [](const DataFault& fault) { return fault.kind == Kind::kUntidy; });
  if (options.drop_missing_audio) {
    for (DataFault& fault : tables.FindMissingFiles("wav.scp")) {
      tables["wav.scp"].lines.erase(fault.key);
      losses.push_back(std::move(fault));
    }
  }
  const std::vector<DataFault> dropped = DropIncompleteUtterances(tables);
  losses.insert(losses.end(), dropped.begin(), dropped.end());
  const size_t kept = tables["utt2spk"].lines.size();
  if (kept == 0) {
    FailNothingDone("no utterance of {} would be left, so nothing was changed: {}", folder,
                    losses.empty() ? "its files are empty" : losses.front().ToString());
  }
  WarnOf(losses, options.max_warnings);

  tables["spk2utt"].lines.clear();
  for (const auto& [speaker, list] : tables.UtterancesBySpeaker()) tables["spk2utt"].lines[speaker] = {speaker, list};
  WriteChanges(tables, folder);
  if (const auto disorder = tables.FindSpeakerDisorder()) Warn("Not repaired: {}", disorder->ToString());
  Log("Kept {} of the {} utterances of {}.", kept, kept + dropped.size(), folder);
}

}  // namespace doppio::data
