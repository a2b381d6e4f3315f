#include "data/validate-data-dir.h"

#include <algorithm>
#include <set>
#include <vector>

#include "base/log.h"
#include "base/text.h"
#include "data/data-tables.h"

namespace doppio::data {
namespace {

using Kind = DataFault::Kind;

class Validator {
 public:
  explicit Validator(const DataTables& tables) : tables_(tables), faults_(tables.faults()) {
    for (const DataFault& fault : faults_) {
      if (fault.kind != Kind::kUntidy) unreadable_.insert(fault.key);
    }
  }

  std::vector<DataFault> Run(const ValidateDataOptions& options) && {
    Require("utt2spk", "fix-data-dir makes it");
    Require("spk2utt", "fix-data-dir makes it");
    if (!options.no_wav) Require("wav.scp", FormatMessage("give `no_wav` if it is not needed"));
    if (!options.no_text) Require("text", FormatMessage("give `no_text` if it is not needed"));
    if (!options.no_feats) Require("feats.scp", FormatMessage("give `no_feats` if it is not needed yet"));
    if (tables_["utt2spk"].exists) {
      for (const DataFileType& type : DataFileTypes()) CompareKeys(type);
      CompareSpeakerMaps();
    }
    if (const auto disorder = tables_.FindSpeakerDisorder(); disorder && !options.no_spk_sort) {
      faults_.push_back(*disorder);
    }
    FindReservedWords();
    if (!options.no_wav) Append(tables_.FindMissingFiles("wav.scp"));
    if (!options.no_feats) {
      for (const std::string_view name : {"feats.scp", "cmvn.scp", "vad.scp"}) Append(tables_.FindMissingFiles(name));
    }
    return std::move(faults_);
  }

 private:
  void Append(const std::vector<DataFault>& more) { faults_.insert(faults_.end(), more.begin(), more.end()); }

  // A key whose line could not be read has had its fault.
  void Mismatch(const io::ScriptLine& line, std::string cause) {
    if (!unreadable_.contains(line.key)) faults_.push_back({Kind::kSkipped, line.location, line.key, std::move(cause)});
  }

  void Require(std::string_view name, std::string_view advice) {
    const DataFile& file = tables_[name];
    if (!file.exists) faults_.push_back({Kind::kAmbiguous, file.path, "", fmt::format("it is missing; {}", advice)});
  }

  void CompareKeys(const DataFileType& type) {
    const DataFile& file = tables_[type.name];
    if (!file.exists || type.name == "utt2spk") return;
    const bool by_segment = type.keys == KeyKind::kRecording && tables_["segments"].exists;
    std::set<std::string> wanted;
    for (const auto& [id, line] : tables_["utt2spk"].lines) {
      const std::optional<std::string> key = tables_.KeyOf(type.keys, line);
      if (!key || !wanted.insert(*key).second || file.lines.contains(*key) || unreadable_.contains(*key)) continue;
      if (by_segment) {
        Mismatch(tables_["segments"].lines.at(id),
                 fmt::format("its recording '{}' is missing from {}", Printable(*key), file.path));
      } else if (type.keys == KeyKind::kSpeaker) {
        Mismatch(line, fmt::format("its speaker '{}' is missing from {}", Printable(*key), file.path));
      } else {
        Mismatch(line, "it is missing from " + file.path);
      }
    }
    for (const auto& [key, line] : file.lines) {
      if (wanted.contains(key)) continue;
      Mismatch(line, by_segment ? "no utterance is cut from it" : "it is missing from " + tables_["utt2spk"].path);
    }
  }

  void CompareSpeakerMaps() {
    const std::map<std::string, std::string> expected = tables_.UtterancesBySpeaker();
    for (const auto& [speaker, line] : tables_["spk2utt"].lines) {
      const auto found = expected.find(speaker);
      if (found == expected.end()) continue;
      std::vector<std::string_view> listed = SplitWords(line.file);
      std::erase_if(listed, [&](std::string_view id) { return unreadable_.contains(id); });
      std::vector<std::string_view> wanted = SplitWords(found->second);
      std::erase_if(wanted, [&](std::string_view id) { return unreadable_.contains(id); });
      const auto [is, should] = std::mismatch(listed.begin(), listed.end(), wanted.begin(), wanted.end());
      if (is == listed.end() && should == wanted.end()) continue;
      Mismatch(line, fmt::format("it lists {} where utt2spk gives {}",
                                 is == listed.end() ? "no more" : "'" + Printable(*is) + "'",
                                 should == wanted.end() ? "no more" : "'" + Printable(*should) + "'"));
    }
  }

  void FindReservedWords() {
    for (const auto& [id, line] : tables_["text"].lines) {
      for (const std::string_view word : SplitWords(line.file)) {
        if (word != "<s>" && word != "</s>" && word != "#0") continue;
        faults_.push_back({Kind::kAmbiguous, line.location, id,
                           fmt::format("'{}' is reserved for language models; remove it", word)});
        break;
      }
    }
  }

  const DataTables& tables_;
  std::vector<DataFault> faults_;
  std::set<std::string, std::less<>> unreadable_;
};

}  // namespace

void ValidateDataFolder(const ValidateDataOptions& options, const std::string& folder) {
  const DataTables tables(folder);
  std::vector<DataFault> faults = Validator(tables).Run(options);
  if (!faults.empty()) {
    const DataFault first = faults.front();
    const size_t count = faults.size();
    faults.erase(faults.begin());
    WarnOf(faults, options.max_warnings);
    const bool repairable = first.kind == Kind::kUntidy;
    Fail("{}{}{}", first.ToString(), repairable ? "; fix-data-dir repairs that" : "",
         count > 1 ? fmt::format(" (the first of {} faults)", count) : "");
  }
  const size_t utterances = tables["utt2spk"].lines.size();
  if (utterances == 0) FailNothingDone("{} is empty: it lists no utterances", tables["utt2spk"].path);
  Log("{} is valid, with {} utterances of {} speakers.", folder, utterances, tables["spk2utt"].lines.size());
}

}  // namespace doppio::data
