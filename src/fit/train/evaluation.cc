#include "fit/train/evaluation.h"

#include <algorithm>
#include <cmath>

#include "base/unicode.h"
#include "recognizer/utterances.h"

namespace doppio::fit {
namespace {

// The model that fine-tuning starts from may write its words in another case.
std::vector<std::string> WithoutCase(std::vector<std::string> words) {
  for (std::string& word : words) word = FoldCase(word);
  return words;
}

}  // namespace

double Evaluated::Percent() const {
  return rate.words == 0 ? NAN : 100.0 * static_cast<double>(rate.errors.Total()) / static_cast<double>(rate.words);
}

Evaluated Evaluate(const recognizer::ModelParts& model, std::span<const Item> items, const feat::SpeakerStats& speakers,
                   data::IvectorLookup& ivectors, Losses& losses) {
  if (items.empty()) return {};
  std::vector<data::Utterance> utterances;
  for (const Item& item : items) utterances.push_back(item.source);
  Evaluated result;
  recognizer::RecognizeAll(recognizer::Model(model), utterances, speakers, ivectors,
                           [&](const data::Utterance& utterance, const recognizer::Outcome& outcome) {
                             if (outcome.failure && outcome.failure->kind() == ErrorKind::kNumerical)
                               WithContext("utterance", utterance.id, [&] { throw Error(*outcome.failure); });
                             if (outcome.failure)
                               return losses.Lose(items[&utterance - utterances.data()], *outcome.failure);
                             ScoredUtterance scored{utterance.id, utterance.words->ToList(), outcome.Words()};
                             const int64_t before = result.rate.errors.Total();
                             result.rate.Add(WithoutCase(scored.reference), WithoutCase(scored.hypothesis));
                             scored.errors = result.rate.errors.Total() - before;
                             if (scored.errors > 0) result.worst.push_back(std::move(scored));
                           });
  std::stable_sort(result.worst.begin(), result.worst.end(), [](auto& a, auto& b) { return a.errors > b.errors; });
  result.worst.resize(std::min(result.worst.size(), Evaluated::kWorst));
  return result;
}

}  // namespace doppio::fit
