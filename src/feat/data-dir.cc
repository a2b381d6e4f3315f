#include "feat/data-dir.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"
#include "io/file.h"
#include "io/script-commands.h"

namespace doppio {
namespace {

using Kind = DataFault::Kind;

// A line's `file` is all that follows its key.
using KeyedFile = std::map<std::string, ScriptLine, std::less<>>;

// Why a transcript cannot be split into the words that it seems to have, or "".
std::string OddCharacter(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    const size_t length = CharacterLength(rest);
    const auto byte = static_cast<unsigned char>(rest[0]);
    const auto after = [&] { return Printable(text.substr(text.find_last_of(" \t", at) + 1, 30)); };
    if (length == 0) {
      return fmt::format("the byte 0x{:02X} in '{}' is not UTF-8; convert the file, as with iconv -f latin1 -t utf8",
                         byte, after());
    }
    if (byte < ' ' && !IsSpace(byte)) return fmt::format("there is a control character in '{}'", after());
    if (rest.starts_with("\u00A0") || rest.starts_with("\u202F")) {
      return fmt::format("there is a no-break space in '{}'; use a plain one", after());
    }
    at += length;
  }
  return "";
}

class Inspector {
 public:
  explicit Inspector(const std::string& path) : dir_{path} {}

  DataDir Run() && {
    dir_.has_audio = Has("wav.scp");
    dir_.has_features = Has("feats.scp");
    dir_.has_text = Has("text");
    if (!dir_.has_audio && !dir_.has_features) {
      Fail("{} is not a data directory: it has neither wav.scp nor feats.scp", dir_.path);
    }
    const KeyedFile features = Read("feats.scp");
    const std::string_view list = ListUtterances(features);
    for (const auto& [id, line] : features) {
      if (Utterance* utterance = Find(id)) utterance->features = line;
    }
    for (const auto& [id, line] : Read("utt2spk")) {
      if (SplitWords(line.file).size() != 1) Note(Kind::kError, line, "expected one speaker after the utterance");
      if (Utterance* utterance = Find(id)) utterance->speaker = line.file;
    }
    for (const auto& [id, line] : Read("text", /*may_be_bare=*/true)) AddTranscript(line, list);
    return std::move(dir_);
  }

 private:
  std::string PathOf(std::string_view name) const { return (std::filesystem::path(dir_.path) / name).string(); }

  // A broken link counts, so that opening it says what is wrong.
  bool Has(std::string_view name) const {
    std::error_code error;
    return std::filesystem::exists(std::filesystem::symlink_status(PathOf(name), error));
  }

  void Note(Kind kind, const ScriptLine& line, std::string cause) {
    dir_.faults.push_back({kind, line.location, line.key, std::move(cause)});
  }

  KeyedFile Read(std::string_view name, bool may_be_bare = false) {
    KeyedFile lines;
    if (!Has(name)) return lines;
    ByteReader bytes(OpenFile(PathOf(name)), PathOf(name));
    if (const std::string foreign = DescribeForeignContent(bytes.Peek(32)); !foreign.empty()) {
      Fail("{}: {}", bytes.name(), foreign);
    }
    for (std::string text; bytes.ReadNonBlankLine(text);) {
      if (text.find('\0') != std::string::npos) Fail("{}: this is binary, not text", bytes.LineLocation());
      ScriptLine line{{text.begin(), std::find_if(text.begin(), text.end(), IsSpace)}, "", bytes.LineLocation()};
      line.file = Trim(std::string_view(text).substr(line.key.size()));
      if (name.ends_with(".scp")) CheckCommandIsAllowed(line);
      if (line.file.empty() && !may_be_bare) {
        Note(Kind::kError, line, "nothing follows it on its line");
      } else if (const auto [first, is_new] = lines.try_emplace(line.key, line); !is_new) {
        Note(Kind::kError, line, "it is repeated from " + first->second.location);
      }
    }
    return lines;
  }

  // Returns the name of the file that lists them.
  std::string_view ListUtterances(const KeyedFile& features) {
    if (!dir_.has_audio) {
      for (const auto& [id, line] : features) dir_.utterances.push_back({id, id});
      return "feats.scp";
    }
    const KeyedFile recordings = Read("wav.scp");
    if (!Has("segments")) {
      for (const auto& [id, line] : recordings) dir_.utterances.push_back({id, id, line});
      return "wav.scp";
    }
    segments_ = Read("segments");
    for (const auto& [id, line] : segments_) AddSegment(line, recordings);
    return "segments";
  }

  void AddSegment(const ScriptLine& line, const KeyedFile& recordings) {
    const std::vector<std::string_view> fields = SplitWords(line.file);
    if (fields.size() != 3) return Note(Kind::kSkipped, line, "expected a recording, a start and an end after its id");
    const std::optional<double> begin = ParseNumber<double>(fields[1]);
    const std::optional<double> end = ParseNumber<double>(fields[2]);
    const std::string times = Printable(fmt::format("{} {}", fields[1], fields[2]));
    if (!begin || !end || !std::isfinite(*begin + *end)) {
      return Note(Kind::kSkipped, line, fmt::format("its times '{}' are not numbers such as 1.25", times));
    }
    if (*begin < 0 || (*end != -1 && *end <= *begin)) {
      return Note(Kind::kSkipped, line, fmt::format("its times '{}' are negative, equal or reversed", times));
    }
    const auto recording = recordings.find(fields[0]);
    if (recording == recordings.end()) {
      return Note(Kind::kSkipped, line, fmt::format("its recording '{}' is not in wav.scp", Printable(fields[0])));
    }
    dir_.utterances.push_back({line.key, line.key, recording->second, Segment{*begin, *end}});
  }

  void AddTranscript(const ScriptLine& line, std::string_view list) {
    if (std::string odd = OddCharacter(line.key + " " + line.file); !odd.empty()) {
      return Note(Kind::kError, line, std::move(odd));
    }
    if (Utterance* utterance = Find(line.key)) {
      const std::vector<std::string_view> words = SplitWords(line.file);
      utterance->words.emplace(words.begin(), words.end());
    } else if (!segments_.contains(line.key)) {
      Note(Kind::kSkipped, line, fmt::format("it has a transcript, but is not in {}", list));
    }
  }

  Utterance* Find(std::string_view id) {
    const auto found = std::partition_point(dir_.utterances.begin(), dir_.utterances.end(),
                                            [&](const Utterance& utterance) { return utterance.id < id; });
    return found != dir_.utterances.end() && found->id == id ? &*found : nullptr;
  }

  DataDir dir_;
  KeyedFile segments_;
};

}  // namespace

DataDir InspectDataDir(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) {
    Fail("{} is not a data directory: {}", path, error ? error.message() : "it is a file; give the folder");
  }
  return Inspector(path).Run();
}

DataDir ReadDataDir(const std::string& path) {
  DataDir dir = InspectDataDir(path);
  for (const DataFault& fault : dir.faults) {
    if (fault.kind == Kind::kSkipped && !dir.utterances.empty()) continue;
    Fail("{}: key '{}': {}", fault.location, Printable(fault.key), fault.cause);
  }
  if (dir.utterances.empty()) FailNothingDone("the data directory {} is empty: it lists no utterances", path);
  return dir;
}

Utterance UtteranceOfFile(const std::string& path) { return {path, path, {path, path, ""}}; }

}  // namespace doppio
