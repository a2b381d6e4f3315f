#include "recognizer/text/subtitles.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/unicode.h"

namespace doppio::recognizer {
namespace {

constexpr int kLineWidth = 42;
constexpr double kLongestCue = 7;  // These are in seconds.
constexpr double kPause = 0.5;
constexpr double kLeastTime = 0.01;

using Words = std::span<const Word>;

struct Cue {
  Words words;
  const Passage* passage;
};

// The columns of the first words, each with a space after it, for every count of them.
std::vector<int> RunningWidths(Words words) {
  std::vector<int> widths{0};
  for (const Word& word : words) widths.push_back(widths.back() + DisplayWidth(word.text) + 1);
  return widths;
}

// How many words the first line takes, so that the longer line is as short as it can be, and the width of that.
std::pair<size_t, int> BreakLine(Words words, int indent) {
  const std::vector<int> widths = RunningWidths(words);
  std::pair<size_t, int> best{words.size(), indent + widths.back() - 1};
  for (size_t i = 1; indent + widths.back() - 1 > kLineWidth && i < words.size(); ++i) {
    const int longer = std::max(indent + widths[i], widths.back() - widths[i]) - 1;
    if (longer < best.second) best = {i, longer};
  }
  return best;
}

// Too many words are cut in two, at a gap if there is one, and else near the middle.
void AddCues(Words words, const Passage& passage, int indent, std::vector<Cue>& cues) {
  if (words.size() == 1 ||
      (BreakLine(words, indent).second <= kLineWidth && words.back().end - words[0].begin <= kLongestCue))
    return cues.push_back({words, &passage});
  const std::vector<int> widths = RunningWidths(words);
  const auto merit = [&](size_t i) {
    const double imbalance = 2.0 * widths[i] / widths.back() - 1;
    return words[i].begin - words[i - 1].end - 0.4 * imbalance * imbalance;
  };
  size_t best = 1;
  for (size_t i = 2; i < words.size(); ++i) best = merit(i) > merit(best) ? i : best;
  AddCues(words.first(best), passage, indent, cues);
  AddCues(words.subspan(best), passage, indent, cues);
}

std::string Clock(double seconds, char point) {
  const int64_t ms = std::llround(1000 * seconds);
  return fmt::format("{:02}:{:02}:{:02}{}{:03}", ms / 3600000, ms / 60000 % 60, ms / 1000 % 60, point, ms % 1000);
}

// Players would take a word such as <unk> for a tag.
std::string Escaped(const std::string& word, bool web) {
  std::string text;
  for (const char c : word)
    text += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' && web ? "&amp;" : std::string(1, c);
  return text;
}

}  // namespace

std::string Subtitles::Cues(std::span<const Passage> passages) {
  const auto label = [&](const Passage& passage) {
    return passage.names_channel && !web_ ? fmt::format("[{}] ", passage.channel) : "";
  };
  std::vector<Cue> cues;
  for (const Passage& passage : passages) {
    const Words words = passage.result.words;
    for (size_t first = 0, end = 1; first < words.size(); first = end++) {
      while (end < words.size() && words[end].begin - words[end - 1].end < kPause) ++end;
      AddCues(words.subspan(first, end - first), passage, DisplayWidth(label(passage)), cues);
    }
  }
  std::stable_sort(cues.begin(), cues.end(),
                   [](const Cue& a, const Cue& b) { return a.words[0].begin < b.words[0].begin; });
  std::string text;
  const char point = web_ ? '.' : ',';
  for (const auto& [words, passage] : cues) {
    if (!web_) text += fmt::format("{}\n", ++count_);
    text += fmt::format("{} --> {}\n", Clock(words[0].begin, point),
                        Clock(std::max(words.back().end, words[0].begin + kLeastTime), point));
    text += web_ && passage->names_channel ? fmt::format("<v Channel {}>", passage->channel) : label(*passage);
    const size_t first_line = BreakLine(words, DisplayWidth(label(*passage))).first;
    for (size_t i = 1; i <= words.size(); ++i)
      text += Escaped(words[i - 1].text, web_) + (i == first_line || i == words.size() ? '\n' : ' ');
    text += '\n';
  }
  return text;
}

}  // namespace doppio::recognizer
