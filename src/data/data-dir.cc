#include "data/data-dir.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"
#include "io/folder-update.h"

namespace doppio::data {
namespace {

using Kind = DataFault::Kind;

class Inspector {
 public:
  explicit Inspector(const std::string& path) : dir_{path} {}

  DataDir Run() && {
    DataFile recordings = Read("wav.scp");
    const DataFile features = Read("feats.scp");
    dir_.has_audio = recordings.exists;
    dir_.has_features = features.exists;
    if (!dir_.has_audio && !dir_.has_features) {
      Fail("{} is not a data directory: it has neither wav.scp nor feats.scp", dir_.path);
    }
    const std::string_view list = ListUtterances(std::move(recordings), features);
    for (const auto& [id, line] : features.lines) {
      if (Utterance* utterance = dir_.Find(id)) utterance->features = line;
    }
    for (const DataFile speakers = Read("utt2spk"); const auto& [id, line] : speakers.lines) {
      if (Utterance* utterance = dir_.Find(id)) utterance->speaker = line.file;
    }
    AddTranscripts(list);
    std::erase_if(dir_.faults, [](const DataFault& fault) { return fault.kind == Kind::kUntidy; });
    return std::move(dir_);
  }

 private:
  DataFile Read(std::string_view name) { return ReadDataFile(dir_.path, name, dir_.faults); }

  void Skip(const io::ScriptLine& line, std::string cause) {
    dir_.faults.push_back({Kind::kSkipped, line.location, line.key, std::move(cause)});
  }

  // Returns the name of the file that lists them.
  std::string_view ListUtterances(DataFile recordings, const DataFile& features) {
    if (!dir_.has_audio) {
      for (const auto& [id, line] : features.lines) dir_.utterances.push_back({id, id});
      return "feats.scp";
    }
    const DataFile segments = Read("segments");
    dir_.utterances.reserve((segments.exists ? segments : recordings).lines.size());
    if (!segments.exists) {
      for (auto& [id, line] : recordings.lines) dir_.utterances.push_back({id, id, std::move(line)});
      return "wav.scp";
    }
    for (const auto& [id, line] : segments.lines) {
      const audio::SegmentLine parsed = audio::ParseSegmentLine(line.file);
      if (const auto recording = recordings.lines.find(parsed.recording); recording != recordings.lines.end()) {
        dir_.utterances.push_back({id, id, recording->second, parsed.segment});
      } else {
        Skip(line, fmt::format("its recording '{}' is not in wav.scp", Printable(parsed.recording)));
      }
    }
    return "segments";
  }

  void AddTranscripts(std::string_view list) {
    std::map<std::string, size_t> reported;
    for (size_t i = 0; i < dir_.faults.size(); ++i) {
      if (dir_.faults[i].kind != Kind::kUntidy) reported.emplace(dir_.faults[i].key, i);
    }
    const DataFile text = Read("text");
    dir_.has_text = text.exists;
    for (const auto& [id, line] : text.lines) {
      const std::vector<std::string_view> words = SplitAtAnySpace(line.file);
      if (Utterance* utterance = dir_.Find(id)) {
        utterance->words = Transcript::Of(words);
        continue;
      }
      const auto [place, is_new] = reported.emplace(id, dir_.faults.size());
      if (is_new) Skip(line, fmt::format("it has a transcript, but is not in {}", list));
      dir_.faults[place->second].words.assign(words.begin(), words.end());
    }
  }

  DataDir dir_;
};

}  // namespace

Utterance* DataDir::Find(std::string_view id) {
  const auto found = std::partition_point(utterances.begin(), utterances.end(),
                                          [&](const Utterance& utterance) { return utterance.id < id; });
  return found != utterances.end() && found->id == id ? &*found : nullptr;
}

DataDir InspectDataDir(const std::string& path) {
  RequireDataFolder(path);
  DataDir dir;
  io::ReadOneVersion(path, {"wav.scp", "feats.scp", "segments", "text", "utt2spk"},
                     [&] { dir = Inspector(path).Run(); });
  return dir;
}

DataDir ReadDataDir(const std::string& path) {
  DataDir dir = InspectDataDir(path);
  for (const DataFault& fault : dir.faults) {
    if (fault.kind != Kind::kSkipped || dir.utterances.empty()) Fail("{}", fault.ToString());
  }
  if (dir.utterances.empty()) FailNothingDone("the data directory {} is empty: it lists no utterances", path);
  return dir;
}

Utterance UtteranceOfFile(const std::string& path) { return {path, path, {path, path, ""}}; }

}  // namespace doppio::data
