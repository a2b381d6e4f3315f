#include "fit/train/evaluation.h"

#include <algorithm>
#include <cmath>

#include "base/threads.h"
#include "fit/model/recognizer.h"

namespace doppio {

double Evaluated::Percent() const {
  return rate.words == 0 ? NAN : 100.0 * static_cast<double>(rate.errors.Total()) / static_cast<double>(rate.words);
}

Evaluated Evaluate(const ModelFolder& model, const ExampleMaker& maker, std::span<const Item> items) {
  if (items.empty()) return {};
  const Recognizer recognizer(model);
  std::vector<ScoredUtterance> scored(items.size());
  ParallelFor(std::ssize(items), InferenceGrain(std::ssize(items)), [&](int, int64_t begin, int64_t end) {
    Recognizer::Worker worker(recognizer);
    UtteranceReader reader;
    for (int64_t i = begin; i < end; ++i) {
      const Utterance& source = items[i].source;
      WithContext("utterance", source.id, [&] {
        const Augmentation none = maker.planner.Draw(items[i], EpochPlanner::kNoEpoch);
        const Matrix features = maker.augmenter.Apply(items[i], none, reader).features;
        scored[i] = {source.id, *source.words, WordsOf(worker.Recognize(features, maker.ivectors.Get(source.id)))};
      });
    }
  });
  Evaluated result;
  for (ScoredUtterance& utterance : scored) {
    const int64_t before = result.rate.errors.Total();
    result.rate.Add(utterance.reference, utterance.hypothesis);
    utterance.errors = result.rate.errors.Total() - before;
    if (utterance.errors > 0) result.worst.push_back(std::move(utterance));
  }
  std::stable_sort(result.worst.begin(), result.worst.end(), [](auto& a, auto& b) { return a.errors > b.errors; });
  result.worst.resize(std::min(result.worst.size(), Evaluated::kWorst));
  return result;
}

}  // namespace doppio
