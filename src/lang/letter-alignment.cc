// Expectation maximization of P(phones | letter) over all alignments. It uses no logarithm, so every machine gets the
// same result.

#include "lang/letter-alignment.h"

#include <algorithm>
#include <array>

#include "base/integer-math.h"
#include "wfst/numbering.h"

namespace doppio::lang {
namespace {

constexpr int32_t kMostPhonesOfALetter = 4;
constexpr int32_t kLongestWord = 40;

// Left to itself, EM prefers a silent letter beside one with two phones.
constexpr std::array<double, kMostPhonesOfALetter + 1> kPriorOfLength{0.5, 1, 0.1, 0.05, 0.02};

// The ways through one word. A node is a count of letters and one of phones.
class Trellis {
 public:
  Trellis(const SpeltWord& word, wfst::SequenceNumbering& pairs)
      : letters_(static_cast<int32_t>(word.letters.size())), phones_(static_cast<int32_t>(word.phones.size())) {
    if (letters_ == 0 || letters_ > kLongestWord || phones_ > letters_ * kMostPhonesOfALetter) return;
    const int32_t most = std::max(2, CeilDiv(phones_, letters_));
    std::array<int32_t, kMostPhonesOfALetter + 1> pair{};
    for (int32_t i = 0; i < letters_; ++i) {
      pair[0] = word.letters[i];
      for (int32_t j = 0; j <= std::min(phones_, i * most); ++j) {
        for (int32_t length = 0; length <= std::min(most, phones_ - j); ++length) {
          if (length > 0) pair[length] = word.phones[j + length - 1];
          if (phones_ - j - length > (letters_ - i - 1) * most) continue;
          steps_.push_back({static_cast<int16_t>(NodeOf(i, j)), static_cast<int16_t>(length),
                            pairs.Add(std::span(pair).first(length + 1))});
        }
      }
    }
  }

  void AddCounts(const std::vector<double>& weights, std::vector<double>& counts) const {
    if (steps_.empty()) return;
    std::vector<double> forward(NodeOf(letters_, phones_) + 1);
    std::vector<double> backward(forward.size());
    forward.front() = backward.back() = 1;
    for (const Step& step : steps_) forward[EndOf(step)] += forward[step.from] * weights[step.pair];
    if (!(forward.back() > 0)) return;
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      const double onward = weights[step->pair] * backward[EndOf(*step)];
      backward[step->from] += onward;
      counts[step->pair] += forward[step->from] * onward / forward.back();
    }
  }

  std::vector<int32_t> BestLengths(const std::vector<double>& weights) const {
    if (steps_.empty()) return {};
    std::vector<double> best(NodeOf(letters_, phones_) + 1);
    std::vector<const Step*> last(best.size());
    best.front() = 1;
    for (const Step& step : steps_) {
      const double weight = best[step.from] * weights[step.pair];
      if (weight <= best[EndOf(step)] * (1 + 1e-9)) continue;  // So a doubled letter always falls the same way.
      best[EndOf(step)] = weight;
      last[EndOf(step)] = &step;
    }
    std::vector<int32_t> lengths;
    for (const Step* step = last.back(); step != nullptr; step = last[step->from]) lengths.push_back(step->length);
    std::reverse(lengths.begin(), lengths.end());
    return lengths;
  }

 private:
  struct Step {
    int16_t from;
    int16_t length;
    int32_t pair;  // A letter and its phones.
  };

  int32_t NodeOf(int32_t letters, int32_t phones) const { return letters * (phones_ + 1) + phones; }
  int32_t EndOf(const Step& step) const { return step.from + NodeOf(1, step.length); }

  int32_t letters_;
  int32_t phones_;
  std::vector<Step> steps_;
};

}  // namespace

std::vector<std::vector<int32_t>> AlignLetters(std::span<const SpeltWord> words) {
  constexpr int kIterations = 8;
  wfst::SequenceNumbering pairs;
  std::vector<Trellis> trellises;
  trellises.reserve(words.size());
  for (const SpeltWord& word : words) trellises.emplace_back(word, pairs);

  std::vector<double> weights(pairs.size());
  for (int32_t p = 0; p < pairs.size(); ++p) weights[p] = kPriorOfLength[pairs[p].size() - 1];
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    std::vector<double> counts(weights.size());
    for (const Trellis& trellis : trellises) trellis.AddCounts(weights, counts);
    std::vector<double> of_letter;
    for (int32_t p = 0; p < pairs.size(); ++p) {
      of_letter.resize(std::max<size_t>(of_letter.size(), pairs[p][0] + 1));
      of_letter[pairs[p][0]] += counts[p];
    }
    for (int32_t p = 0; p < pairs.size(); ++p) {
      weights[p] = counts[p] > 0 ? kPriorOfLength[pairs[p].size() - 1] * counts[p] / of_letter[pairs[p][0]] : 0;
    }
  }

  std::vector<std::vector<int32_t>> lengths;
  lengths.reserve(words.size());
  for (const Trellis& trellis : trellises) lengths.push_back(trellis.BestLengths(weights));
  return lengths;
}

}  // namespace doppio::lang
