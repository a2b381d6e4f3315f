#include "lang/ngram-mixing.h"

#include <algorithm>
#include <cmath>

#include "lang/back-off.h"
#include "lang/word-index.h"

namespace doppio::lang {
namespace {

float Log10OrNever(double probability) { return probability > 0 ? static_cast<float>(std::log10(probability)) : -99; }

bool Lists(const NgramModel& model, std::span<const int32_t> ngram) {
  return model.ngrams.Find(ngram) != wfst::SequenceNumbering::kAbsent;
}

bool HasOnly(const NgramModel& model, const wfst::SymbolTable& words) {
  const auto& own = model.words.symbols();
  return std::all_of(own.begin(), own.end(), [&](const auto& entry) { return words.Find(entry.second); });
}

// Visits the n-grams of both, the shorter ones first, and for each length those of `first` first.
template <typename Visit>
void ForEachOfBoth(const NgramModel& first, const NgramModel& second, Visit visit) {
  for (int32_t i = 0, k = 0; i < first.ngrams.size() || k < second.ngrams.size();) {
    const bool takes_first =
        k == second.ngrams.size() || (i < first.ngrams.size() && first.ngrams[i].size() <= second.ngrams[k].size());
    takes_first ? visit(first, i++) : visit(second, k++);
  }
}

double ProbabilityOfAll(const NgramModel& model, std::span<const int32_t> history, int32_t begin) {
  double product = 1;
  for (size_t n = 1; n <= history.size() && product > 0; ++n)
    product *= history[n - 1] == begin ? 1 : ProbabilityOf(model, history.first(n));
  return product;
}

}  // namespace

NgramModel Mixed(const NgramModel& base, const NgramModel& added, double weight) {
  NgramModel result{std::max(base.order, added.order), base.words};
  std::vector<int32_t> ids(added.words.NextId());
  for (const auto& [id, word] : added.words.symbols()) ids[id] = result.words.Add(word);
  NgramModel renumbered{added.order};
  for (int32_t i = 0; i < added.ngrams.size(); ++i) {
    std::vector<int32_t> ngram;
    for (const int32_t id : added.ngrams[i]) ngram.push_back(ids[id]);
    renumbered.Add(ngram, added.weights[i]);
  }

  const int32_t begin = result.words.Add("<s>");
  int32_t known_history = -2;
  double share = weight;
  ForEachOfBoth(base, renumbered, [&](const NgramModel& model, int32_t i) {
    const std::span<const int32_t> ngram = model.ngrams[i];
    const std::span<const int32_t> history = ngram.first(ngram.size() - 1);
    const int32_t number = result.ngrams.Find(history);
    if (Lists(result, ngram) || (!history.empty() && number == wfst::SequenceNumbering::kAbsent)) return;
    if (std::exchange(known_history, number) != number) {
      const double theirs = weight * ProbabilityOfAll(renumbered, history, begin);
      share = theirs > 0 ? theirs / (theirs + (1 - weight) * ProbabilityOfAll(base, history, begin)) : 0;
    }
    const double own = ProbabilityOf(base, ngram);
    result.Add(ngram, {Log10OrNever(share > 0 ? std::lerp(own, ProbabilityOf(renumbered, ngram), share) : own)});
  });
  SetBackOffs(result);
  return result;
}

NgramModel WithUnigrams(const NgramModel& model, const std::map<std::string, float>& probabilities) {
  NgramModel result{model.order, model.words};
  for (const auto& [word, probability] : probabilities) {
    const int32_t id = result.words.Add(word);
    if (!Lists(model, {&id, 1})) result.Add({&id, 1}, {std::log10(probability)});
  }
  for (int32_t i = 0; i < model.ngrams.size(); ++i) result.Add(model.ngrams[i], model.weights[i]);
  for (const auto& [word, probability] : probabilities) {
    const int32_t id = result.words.Add(word);
    float& listed = result.weights[result.ngrams.Find({&id, 1})].probability;
    listed = std::max(listed, std::log10(probability));
  }
  return result;
}

NgramModel WithSuffixes(NgramModel model) {
  NgramModel missing;
  for (size_t length = 2; std::cmp_less(length, model.order); ++length) {
    for (int32_t i = 0; i < model.ngrams.size(); ++i) {
      if (model.ngrams[i].size() <= length) continue;
      const std::span<const int32_t> suffix = model.ngrams[i].last(length);
      if (!Lists(model, suffix) && !Lists(missing, suffix))
        missing.Add(suffix, {Log10OrNever(ProbabilityOf(model, suffix))});
    }
  }
  if (missing.weights.empty()) return model;
  NgramModel result{model.order, std::move(model.words)};
  ForEachOfBoth(model, missing,
                [&](const NgramModel& from, int32_t i) { result.Add(from.ngrams[i], from.weights[i]); });
  return result;
}

NgramModel WithinWords(NgramModel model, const wfst::SymbolTable& words) {
  if (HasOnly(model, words)) return model;
  return Renamed(model, [&](const std::string& word) { return words.Find(word) ? word : ""; });
}

NgramModel InWordsOf(NgramModel model, const wfst::SymbolTable& words) {
  if (HasOnly(model, words)) return model;
  const WordIndex index(words);
  return Renamed(model, [&](const std::string& word) {
    const std::optional<int32_t> id = index.Find(word);
    return id ? words.Symbol(*id) : "";
  });
}

}  // namespace doppio::lang
