// All the tables of a data directory side by side, for checking it and repairing it. No command in them is run.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/data-file.h"

namespace doppio::data {

class DataTables {
 public:
  explicit DataTables(const std::string& folder);

  const DataFile& operator[](std::string_view name) const { return files_.at(name); }
  DataFile& operator[](std::string_view name) { return files_.at(name); }

  // Those that show within single files.
  const std::vector<DataFault>& faults() const { return faults_; }

  // The key of this kind that a line of utt2spk leads to. Nothing if the segments file lacks the utterance.
  std::optional<std::string> KeyOf(KeyKind kind, const io::ScriptLine& utterance) const;

  // The utterances of each speaker of utt2spk, sorted and separated by spaces.
  std::map<std::string, std::string> UtterancesBySpeaker() const;

  // The first place where utt2spk is not in the order of its speakers too, which Kaldi's scripts rely on.
  std::optional<DataFault> FindSpeakerDisorder() const;

  // The lines of a script file whose plain path does not exist, or ends before the line's offset.
  std::vector<DataFault> FindMissingFiles(std::string_view name) const;

 private:
  std::map<std::string_view, DataFile> files_;
  std::vector<DataFault> faults_;
};

// Warns of the first `most` faults, and says how many more there are.
void WarnOf(const std::vector<DataFault>& faults, size_t most);

}  // namespace doppio::data
