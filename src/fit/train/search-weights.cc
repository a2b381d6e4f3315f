#include "fit/train/search-weights.h"

#include <algorithm>
#include <cmath>

#include "base/integer-math.h"
#include "base/threads.h"
#include "decoder/word-errors.h"
#include "recognizer/engine/sentence.h"
#include "recognizer/model.h"

namespace doppio::fit {
namespace {

// In steps from the weights that change nothing.
struct GridPoint {
  int32_t scale;
  int32_t penalty;

  SearchWeights weights() const { return {static_cast<float>(10 + scale) / 10, static_cast<float>(penalty) / 2}; }
  int32_t StepsTo(GridPoint other) const { return std::abs(scale - other.scale) + std::abs(penalty - other.penalty); }
};

std::vector<GridPoint> GridFor(OpenWeights open) {
  std::vector<GridPoint> grid;
  for (int32_t scale = -4; scale <= 8; ++scale) {
    for (int32_t penalty = -3; penalty <= 6; ++penalty) {
      if ((open.acoustic_scale || scale == 0) && (open.word_penalty || penalty == 0)) grid.push_back({scale, penalty});
    }
  }
  return grid;
}

int64_t ErrorsUnder(SearchWeights weights, const TranscribedLattice& utterance) {
  const auto spelt = [](const std::vector<int32_t>& ids) {
    std::vector<std::string> words;
    words.reserve(ids.size());
    for (const int32_t id : ids) words.push_back(std::to_string(id));
    return words;
  };
  wfst::CompactLattice lattice = utterance.lattice;
  if (lattice.empty()) return std::ssize(utterance.words);
  wfst::Scale(lattice, {.acoustic = weights.acoustic_scale});
  wfst::AddWordPenalty(lattice, weights.word_penalty);
  return decoder::CountWordErrors(spelt(utterance.words), spelt(decoder::LatticePaths(lattice).Best(1)[0].words))
      .Total();
}

// Without alignments, which would only be copied.
TranscribedLattice LatticeOf(const recognizer::Model& model, const Item& item, const Augmenter& augmenter,
                             data::IvectorLookup& ivectors) {
  constexpr float kLatticeBeam = 6;
  const recognizer::Engine& engine = model.engine();
  data::UtteranceReader reader;
  const auto input = augmenter.Apply(item, {.frames = item.frames}, reader);
  if (!input) return {};
  SearchOptions options = engine.streaming.search;
  options.lattice_beam = kLatticeBeam;
  BeamSearch search(options);
  search.Start(model.graph());
  search.Advance(engine.network.Compute(input->features, input->IvectorsOf(item, ivectors)));
  wfst::CompactLattice lattice = recognizer::WordLatticeOf(engine, search, {.lattice_beam = kLatticeBeam}).lattice;
  for (auto& state : lattice.states) {
    for (auto& arc : state.arcs) arc.weight.alignment = {};
  }
  return {std::move(lattice), item.words};
}

}  // namespace

SearchWeights ChooseWeights(std::span<const TranscribedLattice> utterances, OpenWeights open) {
  const std::vector<GridPoint> grid = GridFor(open);
  std::vector<int64_t> errors(grid.size());
  ParallelForEach(std::ssize(grid), [&](int64_t i) {
    for (const TranscribedLattice& utterance : utterances) errors[i] += ErrorsUnder(grid[i].weights(), utterance);
  });
  const auto cost_of = [&](GridPoint point) {
    constexpr double kPull = 0.025;
    double sum = 0;
    double count = 0;
    for (size_t i = 0; i < grid.size(); ++i) {
      if (point.StepsTo(grid[i]) > 1) continue;
      sum += static_cast<double>(errors[i]);
      ++count;
    }
    return sum / count +
           kPull * std::sqrt(sum / count + 1) * (point.scale * point.scale + point.penalty * point.penalty);
  };
  return std::min_element(grid.begin(), grid.end(), [&](auto a, auto b) { return cost_of(a) < cost_of(b); })->weights();
}

std::optional<SearchWeights> ChooseWeights(const recognizer::ModelParts& model, std::span<const Item> items,
                                           const Augmenter& augmenter, data::IvectorLookup& ivectors,
                                           OpenWeights open) {
  constexpr int64_t kFewestWords = 500;
  constexpr int64_t kEnoughWords = 5000;
  int64_t words = 0;
  for (const Item& item : items) words += std::ssize(item.words);
  if (words < kFewestWords || !(open.acoustic_scale || open.word_penalty)) return std::nullopt;
  const int64_t every = CeilDiv(words, kEnoughWords);
  const recognizer::Model ready(model);
  std::vector<TranscribedLattice> lattices(CeilDiv(std::ssize(items), every));
  nnet3::ForEachUtterance(std::ssize(lattices), [&](int64_t i) {
    const Item& item = items[i * every];
    lattices[i] = WithContext("utterance", item.source.id, [&] { return LatticeOf(ready, item, augmenter, ivectors); });
  });
  return ChooseWeights(lattices, open);
}

}  // namespace doppio::fit
