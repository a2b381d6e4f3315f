#include "nnet3/component/config-line.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "base/utf8.h"
#include "io/file.h"

namespace doppio {
namespace {

constexpr std::string_view kBlanks = " \t";

[[noreturn]] void FailOnValue(std::string_view key, std::string_view value, std::string_view expected) {
  const std::optional<std::string> odd = DescribeNonAscii(value);
  Fail("{}={}: the value is not {}{}", key, Printable(value), expected, odd ? "; it has " + *odd : "");
}

// Where an unquoted value ends: before the word that precedes the next '='.
size_t EndOfValue(std::string_view rest) {
  for (size_t equals = rest.find('='); equals != std::string_view::npos; equals = rest.find('=', equals + 1)) {
    const size_t key_end = rest.substr(0, equals).find_last_not_of(kBlanks);
    const size_t blank = key_end == std::string_view::npos ? key_end : rest.find_last_of(kBlanks, key_end);
    if (blank != std::string_view::npos) return blank;
  }
  return rest.size();
}

// Pasted characters look right and parse wrong, so they are named before anything else. File names may hold any.
void RefusePastedCharacters(std::string_view text) {
  for (size_t at = FindLookAlike(text); at != std::string_view::npos;) {
    const size_t begin = text.find_last_of(kBlanks, at) + 1;
    const size_t end = std::min(text.find_first_of(kBlanks, at), text.size());
    if (text.substr(begin, end - begin).find('/') == std::string_view::npos) {
      Fail("the line has {}; type it again in plain ASCII", DescribeCharacter(text, at));
    }
    at = FindLookAlike(text, end);
  }
}

std::vector<ConfigLine> ReadConfigLines(ByteReader& input) {
  std::vector<ConfigLine> lines;
  for (std::string line; input.ReadLine(line);) {
    if (input.met_end()) input.Close();  // A command that fails leaves half a line.
    const std::string_view text = std::string_view(line).substr(0, line.find('#'));
    if (Trim(text).empty()) continue;
    const std::string location = input.LineLocation();
    WithContext(location, [&] { lines.emplace_back(text, location); });
  }
  return lines;
}

}  // namespace

bool IsValidName(std::string_view name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
  if (name.empty() || name.size() >= ByteReader::kMaxWordLength) return false;
  return is_letter(name[0]) && std::all_of(name.begin(), name.end(),
                                           [&](char c) { return is_letter(c) || IsDigit(c) || c == '.' || c == '-'; });
}

ConfigLine::ConfigLine(std::string_view text, std::string location) : location_(std::move(location)) {
  RefusePastedCharacters(text);
  text = Trim(text);
  if (text.ends_with('\\')) Fail("lines cannot be continued with a backslash; put the whole item on one line");
  keyword_ = text.substr(0, text.find_first_of(kBlanks));
  if (!IsValidName(keyword_)) Fail("the line begins with '{}', which is not a keyword", Printable(keyword_));
  for (std::string_view rest = Trim(text.substr(keyword_.size())); !rest.empty();) {
    const size_t equals = rest.find('=');
    const std::string_view key = Trim(rest.substr(0, equals));
    if (equals == std::string_view::npos || !IsValidName(key)) Fail("expected key=value at '{}'", Printable(rest));
    rest.remove_prefix(equals + 1);
    const std::string_view trimmed = Trim(rest);
    if (trimmed.starts_with('"') || trimmed.starts_with('\'')) {
      const size_t close = trimmed.find(trimmed[0], 1);
      if (close == std::string_view::npos) Fail("the value of '{}' has no closing quote", key);
      AddPair(key, trimmed.substr(1, close - 1));
      rest = Trim(trimmed.substr(close + 1));
    } else {
      const size_t end = EndOfValue(rest);
      AddPair(key, Trim(rest.substr(0, end)));
      rest = Trim(rest.substr(end));
    }
  }
}

void ConfigLine::AddPair(std::string_view key, std::string_view value) {
  constexpr size_t kMostKeys = 10000;
  if (pairs_.size() == kMostKeys) Fail("the line has more than {} keys", kMostKeys);
  const std::string* earlier = Find(key);
  if (earlier == nullptr) return pairs_.push_back({std::string(key), std::string(value)});
  if (*earlier != value) {  // Existing configs rely on Kaldi keeping the first.
    Warn("{}: '{}' is given twice; keeping '{}' and ignoring '{}'", location_, key, Printable(*earlier),
         Printable(value));
  }
}

const std::string* ConfigLine::Find(std::string_view key) const {
  const auto pair = std::find_if(pairs_.begin(), pairs_.end(), [&](const Pair& p) { return p.key == key; });
  return pair == pairs_.end() ? nullptr : &pair->value;
}

const std::string& ConfigLine::Get(std::string_view key) const {
  const std::string* value = Find(key);
  if (value == nullptr) Fail("the key '{}' is missing", key);
  return *value;
}

template <>
int32_t ConfigLine::GetAs(std::string_view key) const {
  const std::optional<int32_t> number = ParseNumber<int32_t>(Get(key));
  if (!number) FailOnValue(key, Get(key), "a valid integer");
  return *number;
}

template <>
float ConfigLine::GetAs(std::string_view key) const {
  const std::optional<float> number = ParseNumber<float>(Get(key));
  if (!number || !std::isfinite(*number)) FailOnValue(key, Get(key), "a finite number such as 0.75");
  return *number;
}

template <>
bool ConfigLine::GetAs(std::string_view key) const {
  // Kaldi looks at the first letter only. But a second word or an '=' is a mistyped setting that would be lost.
  const std::string value = ToLower(Trim(Get(key)));
  const bool one_word = value.find_first_of("= \t") == std::string::npos;
  if (!one_word || !(value.starts_with('t') || value.starts_with('f'))) FailOnValue(key, Get(key), "true or false");
  return value.starts_with('t');
}

template <>
std::vector<int32_t> ConfigLine::GetAs(std::string_view key) const {
  std::vector<int32_t> numbers;
  for (const std::string_view item : Split(Get(key), ',')) {
    const std::optional<int32_t> number = ParseNumber<int32_t>(Trim(item));
    if (!number) FailOnValue(key, Get(key), "a list of integers such as -1,0,1");
    numbers.push_back(*number);
  }
  return numbers;
}

const std::string& ConfigLine::GetName(std::string_view key) const {
  const std::string& name = Get(key);
  if (name.size() >= ByteReader::kMaxWordLength)
    Fail("the {} reaches the limit of {} bytes", key, ByteReader::kMaxWordLength);
  if (!IsValidName(name))
    FailOnValue(key, name, "a name: a letter or '_', then ASCII letters, digits, '_', '.' or '-'");
  return name;
}

void ConfigLine::AllowOnly(std::span<const std::string_view> keys, std::span<const std::string_view> required) const {
  for (const Pair& pair : pairs_) {
    if (std::find(keys.begin(), keys.end(), pair.key) != keys.end()) continue;
    const std::string key = Printable(pair.key);
    if (const std::string nearest = DidYouMean(key, keys); !nearest.empty()) Fail("unknown key '{}'.{}", key, nearest);
    for (const std::string_view needed : required) {
      if (Find(needed) == nullptr) Fail("unknown key '{}', and the key '{}' is missing", key, needed);
    }
    Fail("unknown key '{}'. The keys are: {}", key, Join(std::vector<std::string>(keys.begin(), keys.end()), ", "));
  }
}

void ConfigLine::Require(Keys keys) const {
  for (const std::string_view key : keys) {
    if (Find(key) != nullptr) continue;
    for (const Pair& pair : pairs_) {
      if (!DidYouMean(pair.key, {&key, 1}).empty())
        Fail("unknown key '{}', and the key '{}' is missing", pair.key, key);
    }
    Get(key);
  }
}

std::vector<ConfigLine> ReadConfigFile(const std::string& rxfilename) {
  ByteReader input = OpenInput(rxfilename);
  std::vector<ConfigLine> lines = ReadConfigLines(input);
  input.Close();
  return lines;
}

std::vector<ConfigLine> ParseConfigText(std::string text, std::string name) {
  ByteReader input(OpenString(std::move(text)), std::move(name));
  return ReadConfigLines(input);
}

}  // namespace doppio
