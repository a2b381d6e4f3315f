#include "lang/ngram-estimator.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/error.h"

namespace doppio::lang {
namespace {

constexpr int32_t kBegin = 0;
constexpr int32_t kEnd = 1;
constexpr float kNever = -99;  // What ARPA files give for log 0.

// n1 / (n1 + 2 n2), where nk n-grams have the count k; kept away from 0 and 1 for tiny texts.
double Discount(std::span<const int64_t> counts) {
  double once = 0;
  double twice = 0;
  for (const int64_t count : counts) {
    once += count == 1 ? 1 : 0;
    twice += count == 2 ? 1 : 0;
  }
  return once == 0 ? 0.5 : std::clamp(once / (once + 2 * twice), 0.1, 0.9);
}

}  // namespace

void NgramEstimator::Counts::Add(std::span<const int32_t> ngram, int64_t count) {
  const int32_t place = ngrams.Add(ngram);
  values.resize(ngrams.size());
  values[place] += count;
}

// With c the counts, D the discount and N(h) the number of words seen after h:
//   P(w | h) = (max(c(h w) - D, 0) + D N(h) P(w | shorter h)) / c(h),
// and below the unigrams lies the uniform distribution.
void NgramEstimator::AddOrder(const Counts& counts, NgramModel& model) {
  const double discount = Discount(counts.values);
  const double uniform = 1.0 / (model.words.NextId() - 1);
  std::vector<int32_t> sorted(counts.values.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::sort(sorted.begin(), sorted.end(), [&](int32_t i, int32_t j) {
    const std::span<const int32_t> a = counts.ngrams[i];
    const std::span<const int32_t> b = counts.ngrams[j];
    return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end());
  });
  for (auto first = sorted.begin(); first != sorted.end();) {
    const std::span<const int32_t> history = counts.ngrams[*first].first(counts.ngrams[*first].size() - 1);
    double total = 0;
    double seen = 0;
    auto end = first;
    for (; end != sorted.end() && std::equal(history.begin(), history.end(), counts.ngrams[*end].begin()); ++end) {
      total += static_cast<double>(counts.values[*end]);
      seen += counts.values[*end] > 0 ? 1 : 0;
    }
    const double rest = discount * seen / total;
    if (!history.empty()) model.weights[model.ngrams.Find(history)].back_off = static_cast<float>(std::log10(rest));
    for (; first != end; ++first) {
      const std::span<const int32_t> ngram = counts.ngrams[*first];
      const double lower =
          history.empty() ? uniform : std::pow(10.0, model.weights[model.ngrams.Find(ngram.subspan(1))].probability);
      const double own = std::max(static_cast<double>(counts.values[*first]) - discount, 0.0) / total;
      model.Add(ngram, {static_cast<float>(std::log10(own + rest * lower)), 0});
    }
  }
}

NgramEstimator::NgramEstimator(int32_t order) : order_(order), counts_(order) {
  words_.Add("<s>", kBegin);
  words_.Add("</s>", kEnd);
}

void NgramEstimator::AddWord(std::string_view word) {
  if (word != "<eps>" && word != "#0") words_.Add(word);
}

void NgramEstimator::AddSentence(std::span<const std::string> sentence) {
  std::vector<int32_t> ids{kBegin};
  for (const std::string& word : sentence) {
    ids.push_back(words_.Add(word));
    if (ids.back() <= kEnd) Fail("the sentence holds '{}'; leave such marks out, since they are added here", word);
  }
  ids.push_back(kEnd);
  for (int32_t end = 2; end <= std::ssize(ids); ++end) {
    const int32_t length = std::min(order_, end);
    counts_[length - 1].Add(std::span(ids).subspan(end - length, length), 1);
  }
}

NgramModel NgramEstimator::Estimate() && {
  // A shorter n-gram counts once for each word that has come before it.
  for (int32_t n = order_ - 1; n > 0; --n) {
    for (int32_t i = 0; i < counts_[n].ngrams.size(); ++i) counts_[n - 1].Add(counts_[n].ngrams[i].subspan(1), 1);
  }
  if (counts_[0].values.empty()) Fail("there are no sentences to estimate a language model from");
  for (int32_t word = kEnd; word < words_.NextId(); ++word) counts_[0].Add({&word, 1}, 0);

  NgramModel model{order_, std::move(words_)};
  model.Add({&kBegin, 1}, {kNever, 0});
  for (Counts& of_one_length : counts_) AddOrder(std::exchange(of_one_length, {}), model);
  return model;
}

}  // namespace doppio::lang
