#include "lang/ngram-pruning.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "lang/back-off.h"

namespace doppio::lang {
namespace {

constexpr int32_t kUnlisted = wfst::SequenceNumbering::kAbsent;

double FromLog(double log10) { return std::pow(10.0, log10); }

// What each n-gram adds to the relative entropy between its history and the shorter one. Unlike the loss from removing
// it alone, that stays true when its neighbours go too. A history counts at least as much as what follows it.
std::vector<float> Importances(const NgramModel& model) {
  constexpr double kLeast = 1e-30;
  const int32_t count = model.ngrams.size();
  const int32_t begin = model.words.Find("<s>").value_or(-1);
  const int32_t end = model.words.Find("</s>").value_or(-1);
  std::vector<int32_t> histories(count);
  std::vector<float> joint(count);  // The probability of all its words.
  std::vector<float> importances(count);
  for (int32_t i = 0; i < count; ++i) {
    const std::span<const int32_t> ngram = model.ngrams[i];
    const double own = std::clamp(FromLog(model.weights[i].probability), kLeast, 1.0);
    histories[i] = HistoryOf(model, i);
    if (ngram.size() == 1) joint[i] = static_cast<float>(ngram[0] == begin ? ProbabilityOf(model, {&end, 1}) : own);
    if (histories[i] == kUnlisted) continue;
    joint[i] = static_cast<float>(joint[histories[i]] * own);
    const double shorter = std::max(ProbabilityOf(model, ngram.subspan(1)), kLeast);
    importances[i] = static_cast<float>(joint[histories[i]] * (own * std::log(own / shorter) - own + shorter));
  }
  for (int32_t i = count - 1; i >= 0; --i) {
    if (histories[i] != kUnlisted) importances[histories[i]] = std::max(importances[histories[i]], importances[i]);
  }
  return importances;
}

}  // namespace

int64_t CountLongNgrams(const NgramModel& model) {
  int32_t unigrams = 0;
  while (unigrams < model.ngrams.size() && model.ngrams[unigrams].size() == 1) ++unigrams;
  return model.ngrams.size() - unigrams;
}

NgramModel Pruned(const NgramModel& model, int64_t most) {
  const int64_t longer = CountLongNgrams(model);
  if (longer <= most) return model;
  const std::vector<float> importances = Importances(model);
  std::vector<float> ranked(importances.end() - longer, importances.end());
  std::nth_element(ranked.begin(), ranked.begin() + most, ranked.end(), std::greater());
  const float threshold = ranked[most];

  // Many n-grams of a small text tie. The shorter ones come first, so a history gets its place before what follows it.
  int64_t ties = most - std::count_if(ranked.begin(), ranked.end(), [&](float each) { return each > threshold; });
  NgramModel result{model.order, model.words};
  for (int32_t i = 0; i < model.ngrams.size(); ++i) {
    const std::span<const int32_t> ngram = model.ngrams[i];
    const bool wanted = importances[i] >= threshold && result.ngrams.Find(ngram.first(ngram.size() - 1)) != kUnlisted;
    if (ngram.size() == 1 || (wanted && (importances[i] > threshold || ties-- > 0)))
      result.Add(ngram, {model.weights[i].probability, 0});
  }
  SetBackOffs(result);
  return result;
}

}  // namespace doppio::lang
