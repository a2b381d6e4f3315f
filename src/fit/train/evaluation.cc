#include "fit/train/evaluation.h"

#include <algorithm>
#include <cmath>

#include "recognizer/utterances.h"

namespace doppio {

double Evaluated::Percent() const {
  return rate.words == 0 ? NAN : 100.0 * static_cast<double>(rate.errors.Total()) / static_cast<double>(rate.words);
}

Evaluated Evaluate(const ModelParts& model, std::span<const Item> items, const SpeakerStats& speakers,
                   IvectorLookup& ivectors) {
  if (items.empty()) return {};
  std::vector<Utterance> utterances;
  for (const Item& item : items) utterances.push_back(item.source);
  Evaluated result;
  RecognizeAll(Model(model), utterances, speakers, ivectors, [&](const Utterance& utterance, const Outcome& outcome) {
    if (outcome.failure) WithContext("utterance", utterance.id, [&] { throw Error(*outcome.failure); });
    ScoredUtterance scored{utterance.id, *utterance.words, outcome.Words()};
    const int64_t before = result.rate.errors.Total();
    result.rate.Add(scored.reference, scored.hypothesis);
    scored.errors = result.rate.errors.Total() - before;
    if (scored.errors > 0) result.worst.push_back(std::move(scored));
  });
  std::stable_sort(result.worst.begin(), result.worst.end(), [](auto& a, auto& b) { return a.errors > b.errors; });
  result.worst.resize(std::min(result.worst.size(), Evaluated::kWorst));
  return result;
}

}  // namespace doppio
