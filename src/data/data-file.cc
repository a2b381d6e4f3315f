#include "data/data-file.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <optional>

#include "audio/segment.h"
#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/utf8.h"
#include "io/archive-pair.h"

namespace doppio::data {
namespace {

using Kind = DataFault::Kind;

// Fails if a transcript cannot be split into the words that it seems to have.
void CheckCharacters(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    const auto byte = static_cast<unsigned char>(rest[0]);
    const size_t length = byte < 0x80 ? 1 : CharacterLength(rest);
    const auto around = [&] { return Printable(text.substr(text.find_last_of(" \t", at) + 1, 30)); };
    if (length == 0) {
      Fail("the byte 0x{:02X} in '{}' is not UTF-8; convert the file, as with iconv -f latin1 -t utf8", byte, around());
    }
    if (byte < ' ' && !IsSpace(byte)) Fail("there is a control character in '{}'", around());
    at += length;
  }
}

void Spoken(const io::ScriptLine& line) { CheckCharacters(line.key + " " + line.file); }

void Something(const io::ScriptLine& line) {
  if (line.file.empty()) Fail("nothing follows it on its line");
}

template <size_t kCount>
void Words(const io::ScriptLine& line) {
  Something(line);
  const size_t found = SplitWords(line.file).size();
  if (found != kCount) Fail("'{}' has {} fields, where {} should follow the key", Printable(line.file), found, kCount);
}

template <typename Number>
void Amount(const io::ScriptLine& line) {
  Something(line);
  const std::optional<Number> value = ParseNumber<Number>(line.file);
  if (value && *value >= 0 && std::isfinite(static_cast<double>(*value))) return;
  Fail("'{}' is not a number such as {}", Printable(line.file), std::is_integral_v<Number> ? "125" : "1.25");
}

void Gender(const io::ScriptLine& line) {
  if (line.file != "m" && line.file != "f") Fail("the gender is '{}', but must be m or f", Printable(line.file));
}

void Times(const io::ScriptLine& line) { audio::ParseSegmentLine(line.file); }

Kind KindOfBadLine(std::string_view name) {
  if (name == "text") return Kind::kAmbiguous;
  return name == "segments" ? Kind::kSkipped : Kind::kMalformed;
}

DataFault Repetition(const io::ScriptLine& first, const io::ScriptLine& again) {
  if (SplitAtAnySpace(NormalForm(first.file)) == SplitAtAnySpace(NormalForm(again.file))) {
    return {Kind::kUntidy, again.location, again.key, "it is repeated from " + first.location};
  }
  return {Kind::kAmbiguous, again.location, again.key,
          fmt::format("it has '{}' here, but is repeated from {}, where it has '{}'; remove one of the lines",
                      Printable(again.file), first.location, Printable(first.file))};
}

}  // namespace

std::string DataFault::ToString() const {
  if (key.empty()) return fmt::format("{}: {}", location, cause);
  return fmt::format("{}: key '{}': {}", location, Printable(key), cause);
}

const std::vector<DataFileType>& DataFileTypes() {
  static const std::vector<DataFileType> kTypes{
      {"utt2spk", KeyKind::kUtterance, Words<1>},
      {"spk2utt", KeyKind::kSpeaker, Something},
      {"segments", KeyKind::kUtterance, Times},
      {"wav.scp", KeyKind::kRecording, Something},
      {"text", KeyKind::kUtterance, Spoken},
      {"feats.scp", KeyKind::kUtterance, Something},
      {"vad.scp", KeyKind::kUtterance, Something},
      {"utt2dur", KeyKind::kUtterance, Amount<double>},
      {"utt2num_frames", KeyKind::kUtterance, Amount<int64_t>},
      {"utt2uniq", KeyKind::kUtterance, Words<1>},
      {"utt2lang", KeyKind::kUtterance, Words<1>},
      {"utt2warp", KeyKind::kUtterance, Amount<double>},
      {"cmvn.scp", KeyKind::kSpeaker, Something},
      {"spk2gender", KeyKind::kSpeaker, Gender},
      {"spk2warp", KeyKind::kSpeaker, Amount<double>},
      {"reco2dur", KeyKind::kRecording, Amount<double>},
      {"reco2file_and_channel", KeyKind::kRecording, Words<2>},
  };
  return kTypes;
}

DataFile ReadDataFile(const std::string& folder, std::string_view name, std::vector<DataFault>& faults) {
  const auto type = std::find_if(DataFileTypes().begin(), DataFileTypes().end(),
                                 [&](const DataFileType& each) { return each.name == name; });
  if (type == DataFileTypes().end()) Fail("a data directory has no table called '{}'", name);
  DataFile file{(std::filesystem::path(folder) / name).string()};
  std::error_code ignored;  // A broken link counts, so that opening it says what is wrong.
  file.exists = std::filesystem::exists(std::filesystem::symlink_status(file.path, ignored));
  if (!file.exists) return file;

  const auto check = name.ends_with(".scp") ? std::make_shared<io::PairCheck>(file.path) : nullptr;
  ByteReader bytes(OpenFile(file.path), file.path);
  bool sorted = true;
  for (std::string text; bytes.ReadNonBlankLine(text);) {
    io::ScriptLine line{
        {text.begin(), std::find_if(text.begin(), text.end(), IsSpace)}, "", bytes.LineLocation(), check};
    if (const auto fields = SplitAtAnySpace(line.key);
        name == "text" && !fields.empty() && line.key.starts_with(fields[0]))
      line.key.resize(fields[0].size());
    line.file = Trim(std::string_view(text).substr(line.key.size()));
    if (name.ends_with(".scp")) io::CheckCommandIsAllowed(line);
    try {
      type->check(line);
    } catch (const Error& error) {
      faults.push_back({KindOfBadLine(name), line.location, line.key, error.what()});
      continue;
    }
    if (sorted && !file.lines.empty() && line.key < file.lines.rbegin()->first) {
      sorted = false;
      faults.push_back({Kind::kUntidy, line.location, line.key,
                        fmt::format("it follows '{}', but the keys must be sorted bytewise, as by LC_ALL=C sort",
                                    Printable(file.lines.rbegin()->first))});
    }
    const size_t before = file.lines.size();
    const auto place = file.lines.try_emplace(file.lines.end(), line.key, line);
    if (file.lines.size() == before) faults.push_back(Repetition(place->second, line));
  }
  return file;
}

void ForEachTextLine(const std::string& path, FunctionRef<void(std::string_view, const std::string&)> visit) {
  if (std::error_code error; std::filesystem::is_other(path, error)) Fail("{} is not a plain file", path);
  ByteReader bytes(OpenFile(path), path);
  for (std::string line; bytes.ReadLine(line);) {
    const std::string location = bytes.LineLocation();
    WithContext(location, [&] {
      CheckCharacters(line);
      visit(line, location);
    });
  }
}

void RequireDataFolder(const std::string& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) return;
  const ErrorKind kind = error == std::errc::no_such_file_or_directory ? ErrorKind::kNotFound : ErrorKind::kBadInput;
  Fail(kind, "{} is not a data directory: {}", path, error ? error.message() : "it is a file; give the folder");
}

}  // namespace doppio::data
