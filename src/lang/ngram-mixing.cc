#include "lang/ngram-mixing.h"

#include <algorithm>
#include <cmath>

#include "lang/back-off.h"
#include "lang/ngram-estimator.h"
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

// What the added model counts for after a history, given each model's probability of that.
double ShareOfAdded(double weight, double in_base, double in_added) {
  return weight * in_added > 0 ? weight * in_added / std::lerp(in_base, in_added, weight) : 0;
}

struct Prediction {
  double history;
  double word;
};

// Of each word of the sentence and of its end, after at most `order` - 1 others.
std::vector<Prediction> Predict(const NgramModel& model, std::span<const std::string> sentence, size_t order) {
  const auto id_of = [&](std::string_view word) { return model.words.Find(word).value_or(model.words.NextId()); };
  std::vector<int32_t> ids{id_of("<s>")};
  for (const std::string& word : sentence) ids.push_back(id_of(word));
  ids.push_back(id_of("</s>"));
  std::vector<Prediction> predictions;
  for (size_t end = 2; end <= ids.size(); ++end) {
    const auto ngram = std::span<const int32_t>(ids).first(end).last(std::min(end, order));
    predictions.push_back(
        {ProbabilityOfAll(model, ngram.first(ngram.size() - 1), ids[0]), ProbabilityOf(model, ngram)});
  }
  return predictions;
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
      const double theirs = ProbabilityOfAll(renumbered, history, begin);
      share = ShareOfAdded(weight, theirs > 0 ? ProbabilityOfAll(base, history, begin) : 0, theirs);
    }
    const double own = ProbabilityOf(base, ngram);
    result.Add(ngram, {Log10OrNever(share > 0 ? std::lerp(own, ProbabilityOf(renumbered, ngram), share) : own)});
  });
  SetBackOffs(result);
  return result;
}

double BestMixingWeight(const NgramModel& base, std::span<const std::vector<std::string>> sentences, int32_t order,
                        double most) {
  constexpr size_t kFolds = 5;
  constexpr double kSteps = 100;
  if (sentences.size() < kFolds) return 0;
  const auto longest = static_cast<size_t>(std::max(base.order, order));
  std::vector<double> totals(std::lround(most * kSteps) + 1);  // Of logarithms, for each weight.
  for (size_t fold = 0; fold < kFolds; ++fold) {
    const size_t first = fold * sentences.size() / kFolds;
    const size_t end = (fold + 1) * sentences.size() / kFolds;
    NgramEstimator estimator(order);
    for (size_t i = 0; i < sentences.size(); ++i) {
      if (i < first || i >= end) estimator.AddSentence(sentences[i]);
    }
    const NgramModel added = std::move(estimator).Estimate();
    for (const std::vector<std::string>& sentence : sentences.subspan(first, end - first)) {
      const std::vector<Prediction> own = Predict(base, sentence, longest);
      const std::vector<Prediction> theirs = Predict(added, sentence, longest);
      for (size_t i = 0; i < own.size(); ++i) {
        for (size_t step = 0; step < totals.size() && own[i].word > 0; ++step) {
          const double share = ShareOfAdded(static_cast<double>(step) / kSteps, own[i].history, theirs[i].history);
          totals[step] += std::log(std::lerp(own[i].word, theirs[i].word, share));
        }
      }
    }
  }
  return static_cast<double>(std::max_element(totals.begin(), totals.end()) - totals.begin()) / kSteps;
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
