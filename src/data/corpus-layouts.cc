#include "data/corpus-layouts.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"
#include "data/subtitles.h"
#include "io/folders.h"

namespace doppio::data {
namespace {

namespace fs = std::filesystem;

// Of several files with one name, the first of these is taken.
constexpr std::array<std::string_view, 24> kAudioEndings{
    ".wav", ".flac", ".sph", ".aiff", ".aif", ".au",  ".caf",  ".w64", ".opus", ".ogg", ".oga", ".m4a",
    ".aac", ".mp3",  ".wma", ".amr",  ".gsm", ".mka", ".webm", ".mp4", ".mkv",  ".mov", ".avi", ".m4b"};

std::vector<std::string> WordsIn(std::string_view text) {
  const std::vector<std::string_view> words = SplitAtAnySpace(text);
  return {words.begin(), words.end()};
}

std::string AsId(std::string name) {
  std::replace(name.begin(), name.end(), '/', '-');
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return c < ' '; }, ' ');
  const std::string id = Join(WordsIn(name), "_");
  return id.empty() ? "_" : id;
}

// Collects utterances, and keeps their ids apart.
class Listing {
 public:
  explicit Listing(const std::string& path) : dir_{.path = path, .has_audio = true} {}

  // Without a speaker, the utterance is its own.
  Utterance& Add(const std::string& name, const std::string& speaker, const std::string& recording,
                 const fs::path& file) {
    const std::string plain = AsId(name);
    std::string id = plain;
    for (int32_t& count = uses_[plain]; !ids_.insert(id).second;) id = fmt::format("{}~{}", plain, ++count + 1);
    return dir_.utterances.emplace_back(
        Utterance{id, speaker.empty() ? id : AsId(speaker), {recording.empty() ? id : AsId(recording), file}});
  }

  void Skip(const std::string& location, const std::string& name, std::string cause, std::vector<std::string> words) {
    dir_.faults.push_back({DataFault::Kind::kSkipped, location, AsId(name), std::move(cause), std::move(words)});
  }

  DataDir Finish() && {
    std::vector<Utterance>& all = dir_.utterances;
    std::sort(all.begin(), all.end(), [](const Utterance& a, const Utterance& b) { return a.id < b.id; });
    dir_.has_text = std::any_of(all.begin(), all.end(), [](const Utterance& each) { return each.words.has_value(); });
    if (all.empty() && !dir_.faults.empty()) Fail("{}", dir_.faults[0].ToString());
    return std::move(dir_);
  }

 private:
  DataDir dir_;
  std::set<std::string> ids_;
  std::map<std::string, int32_t> uses_;
};

DataDir ReadCommonVoice(const std::string& path, const fs::path& table) {
  Listing listing(path);
  const fs::path clips =
      io::IsFolder(table.parent_path() / "clips") ? table.parent_path() / "clips" : table.parent_path();
  std::vector<std::string> names;
  ForEachTextLine(table, [&](std::string_view line, const std::string& /*location*/) {
    if (Trim(line).empty()) return;
    const std::vector<std::string_view> fields = Split(line, '\t');
    const bool is_header = names.empty();
    for (size_t i = 0; is_header && i < fields.size(); ++i) names.emplace_back(Trim(fields[i]));
    const auto column = [&](std::string_view name) -> size_t {
      return std::find(names.begin(), names.end(), name) - names.begin();
    };
    const auto field = [&](std::string_view name) {
      return column(name) < std::min(names.size(), fields.size()) ? std::string(Trim(fields[column(name)])) : "";
    };
    const size_t needed = std::max(column("path"), column("sentence")) + 1;
    if (needed > names.size())
      Fail("expected the names of columns between tabs, with 'path' and 'sentence' among them");
    if (is_header) return;
    if (fields.size() < needed || field("path").empty())
      Fail("expected a path and a sentence, in the columns that the first line names");
    const fs::path file = clips / field("path");
    listing
        .Add(fs::path(field("path")).replace_extension(), field("client_id"), "",
             file.is_relative() ? "." / file : file)
        .words = Transcript::Of(WordsIn(field("sentence")));
  });
  DataDir dir = std::move(listing).Finish();
  if (dir.utterances.empty()) FailNothingDone("{} lists no utterances", table.string());
  return dir;
}

class TreeReader {
 public:
  TreeReader(const std::string& path, bool with_words) : listing_(path), with_words_(with_words) { Walk(path, ""); }

  DataDir Finish() && { return std::move(listing_).Finish(); }

 private:
  using Namesakes = std::map<std::string, fs::path, std::less<>>;  // By ending, in lower case.

  struct Listed {
    std::string location;
    std::vector<std::string> words;
  };

  // Hidden files, such as the "._a.wav" that macOS leaves beside "a.wav", are passed over.
  void Walk(const fs::path& folder, const fs::path& inner) {
    std::error_code error;
    if (!seen_.insert(fs::canonical(folder, error)).second && !error) return;
    std::set<fs::path> entries;
    for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator();
         next.increment(error)) {
      if (!next->path().filename().string().starts_with('.')) entries.insert(next->path());
    }
    if (error) Fail(ErrorKind::kSystem, "cannot list {}: {}", folder.string(), error.message());

    std::map<std::string, Namesakes> by_name;
    std::map<std::string, Listed> listed;
    for (const fs::path& entry : entries) {
      if (io::IsFolder(entry)) {
        Walk(entry, inner / entry.filename());
      } else if (with_words_ && entry.string().ends_with(".trans.txt")) {
        ReadListing(entry, listed);
      } else {
        by_name[entry.stem()].emplace(ToLower(entry.extension().string()), entry);
      }
    }
    for (const auto& [name, files] : by_name) AddRecording(inner, name, files, listed);
    for (auto& [id, line] : listed)
      listing_.Skip(line.location, id, "it has a transcript, but no audio file of its name", std::move(line.words));
  }

  static void ReadListing(const fs::path& file, std::map<std::string, Listed>& listed) {
    ForEachTextLine(file, [&](std::string_view line, const std::string& location) {
      const std::vector<std::string> words = WordsIn(line);
      if (words.empty()) return;
      const Listed entry{location, {words.begin() + 1, words.end()}};
      const auto earlier = listed.emplace(words[0], entry).first;
      if (earlier->second.words != entry.words)
        Fail("'{}' has other words at {}", Printable(words[0]), earlier->second.location);
    });
  }

  void AddRecording(const fs::path& inner, const std::string& name, const Namesakes& files,
                    std::map<std::string, Listed>& listed) {
    const auto first_of = [&](std::span<const std::string_view> endings) -> const fs::path* {
      const auto found =
          std::find_if(endings.begin(), endings.end(), [&](std::string_view each) { return files.contains(each); });
      return found == endings.end() ? nullptr : &files.find(*found)->second;
    };
    const fs::path* audio = first_of(kAudioEndings);
    if (audio == nullptr) return;
    const std::string own = inner / name;
    if (!with_words_) {
      listing_.Add(own, "", "", *audio);
    } else if (auto line = listed.extract(name)) {
      listing_.Add(name, name.substr(0, name.find('-')), "", *audio).words = Transcript::Of(line.mapped().words);
    } else if (const fs::path* subtitles = first_of(std::array<std::string_view, 2>{".srt", ".vtt"})) {
      AddCues(*subtitles, own, *audio);
    } else {
      Utterance& utterance = listing_.Add(own, inner, "", *audio);
      const fs::path* text = first_of(std::array<std::string_view, 2>{".lab", ".txt"});
      if (text == nullptr) return;
      std::string all;
      ForEachTextLine(*text, [&](std::string_view line, const std::string& /*location*/) { all.append(line) += ' '; });
      utterance.words = Transcript::Of(WordsIn(all));
    }
  }

  void AddCues(const fs::path& subtitles, const std::string& recording, const fs::path& audio) {
    const std::vector<Cue> cues = ReadCues(subtitles);
    if (cues.empty()) listing_.Skip(subtitles, recording, "it has no subtitles with times", {});
    for (size_t i = 0; i < cues.size(); ++i) {
      const std::string name = fmt::format("{}-{:05}", recording, i + 1);
      if (cues[i].times.end <= cues[i].times.begin) {
        listing_.Skip(cues[i].location, name, "it does not end after it begins", WordsIn(cues[i].text));
        continue;
      }
      Utterance& utterance = listing_.Add(name, recording, recording, audio);
      utterance.segment = cues[i].times;
      utterance.words = Transcript::Of(WordsIn(cues[i].text));
    }
  }

  Listing listing_;
  bool with_words_;
  std::set<fs::path> seen_;
};

}  // namespace

bool IsCorpus(const std::string& path) { return io::IsFolder(path) || ToLower(path).ends_with(".tsv"); }

DataDir ReadCorpus(const std::string& path) {
  if (!io::IsFolder(path)) return IsCorpus(path) ? ReadCommonVoice(path, path) : ReadDataDir(path);
  const auto has = [&](const char* name) {
    return io::PathExists(path + "/" + name) && !io::IsFolder(path + "/" + name);
  };
  if (has("wav.scp") || has("feats.scp") || has("text") || has("utt2spk") || has("INCOMPLETE"))
    return ReadDataDir(path);
  if (has("train.tsv") && io::IsFolder(path + "/clips")) return ReadCommonVoice(path, fs::path(path) / "train.tsv");
  DataDir dir = TreeReader(path, true).Finish();
  if (dir.utterances.empty())
    Fail("{} is not a corpus: it has neither wav.scp nor feats.scp, and no audio files", path);
  return dir;
}

std::vector<io::ScriptLine> ListRecordings(const std::string& folder) {
  const DataDir dir = io::PathExists(folder + "/wav.scp") ? ReadDataDir(folder) : TreeReader(folder, false).Finish();
  std::map<std::string, io::ScriptLine> by_key;
  for (const Utterance& utterance : dir.utterances) by_key.emplace(utterance.audio.key, utterance.audio);
  if (by_key.empty()) Fail("{} has no audio files", folder);
  std::vector<io::ScriptLine> recordings;
  for (auto& [key, line] : by_key) {
    if (line.location.empty()) line.location = folder;
    recordings.push_back(std::move(line));
  }
  return recordings;
}

DataDir JoinCorpora(std::vector<DataDir> corpora) {
  if (corpora.size() == 1) return std::move(corpora[0]);
  DataDir all{.has_audio = true, .has_features = true, .has_text = true};
  std::set<std::string> ids;
  for (size_t i = 0; i < corpora.size(); ++i) {
    DataDir& corpus = corpora[i];
    for (size_t earlier = 0; earlier < i; ++earlier) {
      if (std::error_code ignored; fs::equivalent(corpora[earlier].path, corpus.path, ignored))
        Fail("{} is given twice", corpus.path);
    }
    const auto is_taken = [&](const Utterance& utterance) { return ids.contains(utterance.id); };
    while (std::any_of(corpus.utterances.begin(), corpus.utterances.end(), is_taken)) {
      for (Utterance& utterance : corpus.utterances) {
        utterance.id = fmt::format("{}-{}", i + 1, utterance.id);
        utterance.speaker = fmt::format("{}-{}", i + 1, utterance.speaker);
      }
    }
    all.path += (i == 0 ? "" : " and ") + corpus.path;
    all.has_audio &= corpus.has_audio;
    all.has_features &= corpus.has_features;
    all.has_text &= corpus.has_text;
    all.faults.insert(all.faults.end(), corpus.faults.begin(), corpus.faults.end());
    for (Utterance& utterance : corpus.utterances) ids.insert(all.utterances.emplace_back(std::move(utterance)).id);
  }
  if (!all.has_audio && !all.has_features) Fail("of {}, some have only audio and some only feats.scp", all.path);
  for (Utterance& utterance : all.utterances) {
    if (!all.has_audio) utterance.audio = {};
  }
  std::sort(all.utterances.begin(), all.utterances.end(),
            [](const Utterance& a, const Utterance& b) { return a.id < b.id; });
  return all;
}

}  // namespace doppio::data
