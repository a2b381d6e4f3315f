#include "fit/data/cuts.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace doppio::fit {
namespace {

constexpr double kMargin = 0.5;   // The most silence that a piece keeps at each end, in seconds.
constexpr double kLongPause = 3;  // Such a pause is always cut.
constexpr double kUsualLength = 15;

class Cutter {
 public:
  Cutter(std::span<const recognizer::Word> words, double seconds) : words_(words), seconds_(seconds) {}

  double PauseBefore(size_t i) const { return words_[i].begin - words_[i - 1].end; }
  double BeginOf(size_t i) const {
    return words_[i].begin - std::min(kMargin, i == 0 ? words_[0].begin : PauseBefore(i) / 2);
  }
  double EndBefore(size_t i) const {
    return words_[i - 1].end +
           std::min(kMargin, i == words_.size() ? seconds_ - words_[i - 1].end : PauseBefore(i) / 2);
  }

  // Where the piece that begins with this word ends. Of the pauses within reach it takes the longest, and favours the
  // later ones. The times of a word that was not heard are only guessed.
  size_t NextCut(size_t first, double most) const {
    size_t best = first + 1;
    double best_merit = -INFINITY;
    for (size_t i = first + 1; i <= words_.size() && EndBefore(i) - BeginOf(first) <= most; ++i) {
      if (i == words_.size()) return i;
      const bool heard = words_[i - 1].confidence > 0 && words_[i].confidence > 0;
      if (heard && PauseBefore(i) >= kLongPause) return i;
      const double merit = heard ? (PauseBefore(i) + 0.01) * (EndBefore(i) - BeginOf(first)) : 0;
      if (merit < best_merit) continue;
      best = i;
      best_merit = merit;
    }
    return best;
  }

 private:
  std::span<const recognizer::Word> words_;
  double seconds_;
};

}  // namespace

Cut CutAtPauses(std::span<const recognizer::Word> words, double seconds, double most_seconds) {
  const Cutter cutter(words, seconds);
  const auto hundredths = [](double time) { return static_cast<int32_t>(100 * std::max(time, 0.0)); };
  Cut cut;
  for (size_t first = 0, end = 0; first < words.size(); first = end) {
    end = cutter.NextCut(first, std::min(kUsualLength, most_seconds));
    cut.pieces.push_back(
        {hundredths(cutter.BeginOf(first)), hundredths(cutter.EndBefore(end)), static_cast<int32_t>(end - first)});
  }
  return cut;
}

void ApplyCuts(const Cuts& cuts, data::DataDir& dir) {
  if (cuts.empty()) return;
  std::vector<data::Utterance> all;
  for (data::Utterance& whole : dir.utterances) {
    const auto found = cuts.find(whole.id);
    const bool listed = found != cuts.end() && whole.words && !found->second.pieces.empty();
    const std::vector<std::string> words = listed ? whole.words->ToList() : std::vector<std::string>();
    int64_t count = 0;
    for (size_t i = 0; listed && i < found->second.pieces.size(); ++i) count += found->second.pieces[i].words;
    if (!listed || count != std::ssize(words)) {
      all.push_back(std::move(whole));
      continue;
    }
    const audio::Segment outer = whole.segment.value_or(audio::Segment());
    std::span<const std::string> rest = words;
    for (const auto [begin, end, length] : found->second.pieces) {
      all.push_back({fmt::format("{}@{:07}", whole.id, begin),
                     whole.speaker,
                     whole.audio,
                     audio::Segment{outer.begin + begin / 100.0, outer.begin + end / 100.0, outer.channel},
                     {},
                     data::Transcript::Of(rest.first(length))});
      rest = rest.subspan(length);
    }
  }
  std::stable_sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.id < b.id; });
  dir.utterances = std::move(all);
}

}  // namespace doppio::fit
