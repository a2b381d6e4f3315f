#include "lang/ngram-estimator.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace doppio::lang {
namespace {

using Counts = std::map<std::vector<int32_t>, int64_t>;

constexpr int32_t kBegin = 0;
constexpr int32_t kEnd = 1;
constexpr float kNever = -99;  // What ARPA files give for log 0.

// n1 / (n1 + 2 n2), where nk n-grams have the count k; kept away from 0 and 1 for tiny texts.
double Discount(const Counts& counts) {
  double once = 0;
  double twice = 0;
  for (const auto& [ngram, count] : counts) {
    once += count == 1 ? 1 : 0;
    twice += count == 2 ? 1 : 0;
  }
  return once == 0 ? 0.5 : std::clamp(once / (once + 2 * twice), 0.1, 0.9);
}

// With c the counts, D the discount and N(h) the number of words seen after h:
//   P(w | h) = (max(c(h w) - D, 0) + D N(h) P(w | shorter h)) / c(h),
// and below the unigrams lies the uniform distribution.
void AddOrder(const Counts& counts, NgramModel& model) {
  const double discount = Discount(counts);
  const double uniform = 1.0 / (model.words.NextId() - 1);
  for (auto first = counts.begin(); first != counts.end();) {
    const std::span<const int32_t> history(first->first.data(), first->first.size() - 1);
    double total = 0;
    double seen = 0;
    auto end = first;
    for (; end != counts.end() && std::equal(history.begin(), history.end(), end->first.begin()); ++end) {
      total += static_cast<double>(end->second);
      seen += end->second > 0 ? 1 : 0;
    }
    const double rest = discount * seen / total;
    if (!history.empty()) model.weights[model.ngrams.Find(history)].back_off = static_cast<float>(std::log10(rest));
    for (; first != end; ++first) {
      const auto& [ngram, count] = *first;
      const double lower =
          history.empty() ? uniform
                          : std::pow(10.0, model.weights[model.ngrams.Find(std::span(ngram).subspan(1))].probability);
      const double own = std::max(static_cast<double>(count) - discount, 0.0) / total;
      model.Add(ngram, {static_cast<float>(std::log10(own + rest * lower)), 0});
    }
  }
}

}  // namespace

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
    ++counts_[length - 1][{ids.begin() + end - length, ids.begin() + end}];
  }
}

NgramModel NgramEstimator::Estimate() const {
  // A shorter n-gram counts once for each word that has come before it.
  std::vector<Counts> counts = counts_;
  for (int32_t n = order_ - 1; n > 0; --n) {
    for (const auto& [ngram, count] : counts[n]) ++counts[n - 1][{ngram.begin() + 1, ngram.end()}];
  }
  if (counts[0].empty()) Fail("there are no sentences to estimate a language model from");
  for (int32_t word = kEnd; word < words_.NextId(); ++word) counts[0].try_emplace({word}, 0);

  NgramModel model{order_, words_};
  model.Add({&kBegin, 1}, {kNever, 0});
  for (const Counts& of_one_length : counts) AddOrder(of_one_length, model);
  return model;
}

}  // namespace doppio::lang
