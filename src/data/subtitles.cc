#include "data/subtitles.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "data/data-file.h"

namespace doppio::data {
namespace {

// [hours:]minutes:seconds, with a stop or a comma before the fraction.
double SecondsOfCue(std::string_view text) {
  std::string plain(Trim(text));
  std::replace(plain.begin(), plain.end(), ',', '.');
  const std::vector<std::string_view> fields = Split(plain, ':');
  double seconds = fields.size() == 2 || fields.size() == 3 ? 0 : NAN;
  for (const std::string_view field : fields) {
    const double value = ParseNumber<double>(field).value_or(NAN);
    seconds = value >= 0 ? 60 * seconds + value : NAN;
  }
  if (!std::isfinite(seconds)) Fail("'{}' is not a time such as 00:01:02.500", Printable(Trim(text)));
  return seconds;
}

// Other things in angle brackets, such as <unk>, are words.
bool IsMarkup(std::string_view inside) {
  constexpr std::array<std::string_view, 10> kNames{"b", "c", "font", "i", "lang", "rt", "ruby", "s", "u", "v"};
  if (inside.starts_with('/')) inside.remove_prefix(1);
  const std::string name = ToLower(inside.substr(0, inside.find_first_of(" .")));
  return (!name.empty() && IsDigit(name[0])) || std::find(kNames.begin(), kNames.end(), name) != kNames.end();
}

std::string WithoutMarkup(std::string_view line) {
  constexpr size_t kLongestTag = 200;
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kEntities{{{"&amp;", "&"},
                                                                                    {"&lt;", "<"},
                                                                                    {"&gt;", ">"},
                                                                                    {"&quot;", "\""},
                                                                                    {"&apos;", "'"},
                                                                                    {"&#39;", "'"},
                                                                                    {"&nbsp;", " "},
                                                                                    {"&lrm;", ""},
                                                                                    {"&rlm;", ""}}};
  std::string text;
  while (!line.empty()) {
    const auto* entity = std::find_if(kEntities.begin(), kEntities.end(),
                                      [&](const auto& each) { return line.starts_with(each.first); });
    const bool style = line.starts_with("{\\");
    const size_t end =
        style || line[0] == '<' ? line.substr(0, kLongestTag).find(style ? '}' : '>') : std::string_view::npos;
    if (end != std::string_view::npos && (style || IsMarkup(line.substr(1, end - 1)))) {
      line.remove_prefix(end + 1);
    } else if (entity != kEntities.end()) {
      text += entity->second;
      line.remove_prefix(entity->first.size());
    } else {
      text += line[0];
      line.remove_prefix(1);
    }
  }
  return text;
}

}  // namespace

std::vector<Cue> ReadCues(const std::string& path) {
  std::vector<Cue> cues;
  bool open = false;    // Whether text belongs to the last cue.
  size_t numbered = 0;  // Where its last line begins, if that is a number, which may then be the next cue's.
  ForEachTextLine(path, [&](std::string_view whole, const std::string& location) {
    const std::string_view line = Trim(whole);
    const size_t arrow = line.find("-->");
    if (arrow != std::string_view::npos && IsDigit(line[0])) {
      if (open && numbered > 0) cues.back().text.resize(numbered - 1);
      const std::string_view rest = Trim(line.substr(arrow + 3));
      cues.push_back({{SecondsOfCue(line.substr(0, arrow)), SecondsOfCue(rest.substr(0, rest.find_first_of(" \t")))},
                      "",
                      location});
      open = true;
      numbered = 0;
    } else if (open && !line.empty()) {
      numbered = std::all_of(line.begin(), line.end(), IsDigit) ? cues.back().text.size() + 1 : 0;
      cues.back().text += " " + WithoutMarkup(line);
    } else if (whole.empty()) {  // WebVTT's cues may have lines of spaces.
      open = false;
    }
  });
  return cues;
}

}  // namespace doppio::data
