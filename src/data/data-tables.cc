#include "data/data-tables.h"

#include <sys/stat.h>

#include <algorithm>

#include "audio/segment.h"
#include "base/log.h"
#include "base/text.h"
#include "io/range.h"
#include "io/specifier.h"

namespace doppio::data {
namespace {

// Why the name in a script's line leads to nothing, or "".
std::string WhyMissing(const std::string& name) {
  const std::string rxfilename = io::SplitRange(name).rxfilename;
  if (rxfilename.ends_with('|') || rxfilename == "-") return "";
  const io::FileOffset place = io::SplitOffset(rxfilename).value_or(io::FileOffset{rxfilename, 0});
  const auto shown = [&] { return Printable(place.path, 2000); };
  struct stat status {};
  if (stat(place.path.c_str(), &status) != 0) return fmt::format("cannot open '{}': {}", shown(), SystemReason());
  if (S_ISDIR(status.st_mode)) return fmt::format("'{}' is a folder", shown());
  if (!S_ISREG(status.st_mode) || place.offset < static_cast<uint64_t>(status.st_size)) return "";
  if (status.st_size == 0) return fmt::format("'{}' is empty", shown());
  return fmt::format("'{}' has {} bytes, and so ends before the offset {}", shown(), status.st_size, place.offset);
}

}  // namespace

DataTables::DataTables(const std::string& folder) {
  RequireDataFolder(folder);
  for (const DataFileType& type : DataFileTypes()) files_[type.name] = ReadDataFile(folder, type.name, faults_);
}

std::optional<std::string> DataTables::KeyOf(KeyKind kind, const io::ScriptLine& utterance) const {
  if (kind == KeyKind::kSpeaker) return utterance.file;
  if (kind == KeyKind::kUtterance) return utterance.key;
  const DataFile& segments = files_.at("segments");
  if (!segments.exists) return utterance.key;
  const auto found = segments.lines.find(utterance.key);
  if (found == segments.lines.end()) return std::nullopt;
  return audio::ParseSegmentLine(found->second.file).recording;
}

std::map<std::string, std::string> DataTables::UtterancesBySpeaker() const {
  std::map<std::string, std::string> lists;
  for (const auto& [id, line] : files_.at("utt2spk").lines) {
    std::string& list = lists[line.file];
    list += list.empty() ? id : " " + id;
  }
  return lists;
}

std::optional<DataFault> DataTables::FindSpeakerDisorder() const {
  const auto& lines = files_.at("utt2spk").lines;
  const auto first = std::adjacent_find(lines.begin(), lines.end(),
                                        [](const auto& a, const auto& b) { return b.second.file < a.second.file; });
  if (first == lines.end()) return std::nullopt;
  const io::ScriptLine& next = std::next(first)->second;
  return DataFault{DataFault::Kind::kAmbiguous, next.location, next.key,
                   fmt::format("it sorts after '{}', but its speaker '{}' sorts before '{}'; make the speaker and a "
                               "'-' the prefix of each id",
                               Printable(first->first), Printable(next.file), Printable(first->second.file))};
}

std::vector<DataFault> DataTables::FindMissingFiles(std::string_view name) const {
  std::vector<DataFault> missing;
  for (const auto& [key, line] : files_.at(name).lines) {
    std::string why = WhyMissing(line.file);
    if (!why.empty()) missing.push_back({DataFault::Kind::kSkipped, line.location, key, std::move(why)});
  }
  return missing;
}

void WarnOf(const std::vector<DataFault>& faults, size_t most) {
  for (size_t i = 0; i < std::min(most, faults.size()); ++i) Warn("{}", faults[i].ToString());
  if (faults.size() > most)
    Warn("{} of {} faults are not shown; see `max_warnings`", faults.size() - most, faults.size());
}

}  // namespace doppio::data
