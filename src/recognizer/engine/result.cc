#include "recognizer/engine/result.h"

#include <algorithm>
#include <utility>

namespace doppio::recognizer {

std::string Hypothesis::Text() const {
  std::string text;
  for (const Word& word : words) text += (text.empty() ? "" : " ") + word.text;
  return text;
}

Result JoinSentences(const std::vector<Result>& sentences, int alternatives) {
  struct Combination {
    double extra_cost = 0;
    std::vector<std::pair<size_t, size_t>>
        departures;  // The sentences that do not take their best path, with what they take.
  };
  Result joined;
  std::vector<Combination> best(alternatives > 0 ? 1 : 0);
  for (size_t s = 0; s < sentences.size(); ++s) {
    const Result& sentence = sentences[s];
    joined.words.insert(joined.words.end(), sentence.words.begin(), sentence.words.end());
    joined.cost += sentence.cost;
    for (size_t b = 0, known = best.size(); b < known; ++b) {
      for (size_t a = 1; a < sentence.alternatives.size() && std::cmp_less_equal((a + 1) * (b + 1), alternatives);
           ++a) {
        Combination other = best[b];
        other.extra_cost += sentence.alternatives[a].cost - sentence.alternatives[0].cost;
        other.departures.emplace_back(s, a);
        best.push_back(std::move(other));
      }
    }
    std::stable_sort(best.begin(), best.end(),
                     [](const Combination& a, const Combination& b) { return a.extra_cost < b.extra_cost; });
    best.resize(std::min<size_t>(best.size(), alternatives));
  }
  for (const Combination& combination : best) {
    Hypothesis& whole = joined.alternatives.emplace_back(Hypothesis{{}, joined.cost + combination.extra_cost});
    auto departure = combination.departures.begin();
    for (size_t s = 0; s < sentences.size(); ++s) {
      const size_t a = departure != combination.departures.end() && departure->first == s ? departure++->second : 0;
      const std::vector<Word>& words =
          sentences[s].alternatives.empty() ? sentences[s].words : sentences[s].alternatives[a].words;
      whole.words.insert(whole.words.end(), words.begin(), words.end());
    }
  }
  return joined;
}

}  // namespace doppio::recognizer
