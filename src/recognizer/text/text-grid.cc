#include "recognizer/text/text-grid.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/error.h"

namespace doppio::recognizer {
namespace {

// In milliseconds, so that neighbours meet exactly.
struct Interval {
  int64_t begin;
  int64_t end;
  std::string text;
};

int64_t Milliseconds(double seconds) { return std::llround(1000 * seconds); }
double Seconds(int64_t milliseconds) { return static_cast<double>(milliseconds) / 1000; }

// Praat needs intervals that cover the tier and have a length, so a word without one joins a neighbour.
std::vector<Interval> Cover(std::vector<const Word*> words, int64_t length) {
  std::stable_sort(words.begin(), words.end(), [](const Word* a, const Word* b) { return a->begin < b->begin; });
  std::vector<Interval> intervals;
  int64_t now = 0;
  std::string waiting;
  for (const Word* word : words) {
    const int64_t begin = std::max(Milliseconds(word->begin), now);
    const int64_t end = std::min(Milliseconds(word->end), length);
    if (end <= begin) {
      intervals.empty() ? waiting += word->text + " " : intervals.back().text += " " + word->text;
      continue;
    }
    if (begin > now) intervals.push_back({now, begin, ""});
    intervals.push_back({begin, end, std::exchange(waiting, "") + word->text});
    now = end;
  }
  if (now < length) intervals.push_back({now, length, waiting});
  return intervals;
}

std::string Quoted(const std::string& text) {
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

std::string ToTextGrid(std::span<const Passage> passages) {
  std::map<std::pair<int32_t, bool>, std::vector<const Word*>> tiers;  // By channel, and whether it has phones.
  int64_t length = 1;
  for (const Passage& passage : passages) {
    length = std::max(length, Milliseconds(passage.end));
    std::vector<const Word*>& words = tiers[{passage.channel, false}];
    for (const Word& word : passage.result.words) words.push_back(&word);
    for (const Word& phone : passage.phones) tiers[{passage.channel, true}].push_back(&phone);
  }
  const bool one_channel = tiers.empty() || (tiers.rbegin()->first.first == 1 && !passages[0].names_channel);
  std::string text = fmt::format(
      "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\nxmin = 0\nxmax = {}\ntiers? <exists>\nsize = "
      "{}\nitem []:\n",
      Seconds(length), tiers.size());
  int number = 0;
  for (const auto& [kind, words] : tiers) {
    const std::vector<Interval> intervals = Cover(words, length);
    text += fmt::format(
        "    item [{}]:\n        class = \"IntervalTier\"\n        name = \"{}{}\"\n        xmin = 0\n        xmax = "
        "{}\n        intervals: size = {}\n",
        ++number, kind.second ? "phones" : "words", one_channel ? "" : fmt::format("-{}", kind.first), Seconds(length),
        intervals.size());
    for (size_t i = 0; i < intervals.size(); ++i) {
      text +=
          fmt::format("        intervals [{}]:\n            xmin = {}\n            xmax = {}\n            text = {}\n",
                      i + 1, Seconds(intervals[i].begin), Seconds(intervals[i].end), Quoted(intervals[i].text));
    }
  }
  return text;
}

}  // namespace doppio::recognizer
