#include "lang/back-off.h"

#include <algorithm>
#include <cmath>

namespace doppio::lang {
namespace {

// What a history leaves for the words that are not listed after it, and what the shorter history gives those words.
// Their ratio is its back-off weight. The floor is for the rounding of a file's numbers.
struct Leftover {
  static constexpr double kLeast = 1e-6;

  void Take(double own_share, double shorter_share) {
    own = std::max(own - own_share, kLeast);
    shorter = std::max(shorter - shorter_share, kLeast);
  }

  double own = 1;
  double shorter = 1;
};

}  // namespace

int32_t HistoryOf(const NgramModel& model, int32_t i) {
  const std::span<const int32_t> ngram = model.ngrams[i];
  return ngram.size() == 1 ? wfst::SequenceNumbering::kAbsent : model.ngrams.Find(ngram.first(ngram.size() - 1));
}

double ProbabilityOf(const NgramModel& model, std::span<const int32_t> ngram) {
  double back_off = 0;
  for (; !ngram.empty(); ngram = ngram.subspan(1)) {
    if (const int32_t i = model.ngrams.Find(ngram); i != wfst::SequenceNumbering::kAbsent)
      return std::pow(10.0, std::min(back_off + model.weights[i].probability, 0.0));
    if (const int32_t i = model.ngrams.Find(ngram.first(ngram.size() - 1)); i != wfst::SequenceNumbering::kAbsent)
      back_off += model.weights[i].back_off;
  }
  return 0;
}

// Each order needs the weights of those below it.
void SetBackOffs(NgramModel& model) {
  for (int32_t first = 0, length = 2; length <= model.order; ++length) {
    while (first < model.ngrams.size() && std::ssize(model.ngrams[first]) < length) ++first;
    std::vector<Leftover> leftovers(first);
    for (int32_t i = first; i < model.ngrams.size() && std::ssize(model.ngrams[i]) == length; ++i) {
      leftovers[HistoryOf(model, i)].Take(std::pow(10.0, model.weights[i].probability),
                                          ProbabilityOf(model, model.ngrams[i].subspan(1)));
    }
    for (int32_t i = 0; i < first; ++i)
      model.weights[i].back_off += static_cast<float>(std::log10(leftovers[i].own / leftovers[i].shorter));
  }
}

}  // namespace doppio::lang
