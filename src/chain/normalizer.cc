#include "chain/normalizer.h"

#include <algorithm>
#include <utility>

#include "chain/frame-graph.h"
#include "wfst/determinize.h"
#include "wfst/fst-io.h"
#include "wfst/structure.h"

namespace doppio::chain {
namespace {

Fst CheckedAndScaled(Fst graph, float scale) {
  const auto is_final = [](const Fst::State& state) { return state.is_final(); };
  if (graph.empty() || !wfst::IsAcceptor(graph) || wfst::HasInputEpsilons(graph) ||
      !std::all_of(graph.states.begin(), graph.states.end(), is_final)) {
    Fail(
        "this is not a normalization graph, which is an epsilon-free acceptor whose states are all final; give the "
        "normalization.fst that chain-make-den-fst writes");
  }
  for (Fst::State& state : graph.states) {
    state.final *= scale;
    for (Arc& arc : state.arcs) arc.weight *= scale;
  }
  return graph;
}

}  // namespace

Normalizer::Normalizer(Fst normalization_fst, float scale)
    : num_pdfs_(wfst::MaxLabel(normalization_fst, Side::kInput)),
      composer_(CheckedAndScaled(std::move(normalization_fst), scale), Side::kInput) {}

void Normalizer::Apply(Supervision& supervision) const {
  if (num_pdfs_ > supervision.label_dim) {
    Fail("the normalization graph has {} pdfs, but the supervision has {}; are they from different trees?", num_pdfs_,
         supervision.label_dim);
  }
  for (SequenceSupervision& sequence : supervision.sequences) {
    Fst graph = composer_.Compose(sequence.graph);
    if (graph.empty() || (supervision.end_to_end && wfst::MinInputLength(graph) > sequence.num_frames)) {
      throw Unusable(
          "the denominator graph lacks its phone sequence, so the phone language model never saw it or is "
          "from another tree");
    }
    if (!supervision.end_to_end) {
      graph = SmallestDeterministic(std::move(graph));
      SortByTime(graph);
    }
    sequence.graph = std::move(graph);
  }
}

Normalizer ReadNormalizer(const std::string& rxfilename, float scale) {
  Fst graph = wfst::ReadFst(rxfilename);
  return WithContext(rxfilename, [&] { return Normalizer(std::move(graph), scale); });
}

Fst SmallestDeterministic(Fst acceptor) {
  constexpr int32_t kMaxStates = 200'000;
  constexpr float kDelta = 1.0F / 65536;
  std::optional<Fst> result = wfst::Determinize(std::move(acceptor), {.max_states = kMaxStates, .delta = kDelta});
  if (!result) throw Unusable(fmt::format("its supervision grows to more than {} states", kMaxStates));
  wfst::PushWeights(*result);
  wfst::Minimize(*result, kDelta);
  return std::move(*result);
}

}  // namespace doppio::chain
