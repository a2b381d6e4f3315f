#include "decoder/align.h"

#include "decoder/search/beam-search.h"
#include "hmm/hmm-graph.h"
#include "wfst/structure.h"

namespace doppio::decoder {
namespace {

// Lets paths run on from the end into a copy that cannot end. If the words are used up too early, the best paths go
// there and the beam drops those that wait at the end, so the alignment fails instead of being stretched.
void AppendBlindAlley(Fst& graph) {
  const int32_t states = graph.NumStates();
  for (int32_t s = 0; s < states; ++s) {
    Fst::State copy{kInfiniteCost, graph.states[s].arcs};
    for (Arc& arc : copy.arcs) arc.next += states;
    graph.states.push_back(std::move(copy));
    if (graph.states[s].is_final()) graph.AddArc(s, {kEpsilon, kEpsilon, graph.states[s].final, graph.start + states});
  }
}

std::optional<wfst::LatticePath> Search(const SearchGraph& graph, const Matrix& scores, float beam) {
  constexpr int32_t kMinActive = 20;
  BeamSearch search({.beam = beam, .lattice_beam = 0, .min_active = kMinActive});
  search.Start(graph);
  search.Advance(scores);
  return wfst::BestPath(search.RawLattice(true));
}

}  // namespace

AlignResult Align(Fst graph, const Matrix& scores, const hmm::TransitionModel& model, const AlignOptions& options) {
  hmm::CheckGraphMatchesModel(graph, model);
  const int32_t needed = wfst::MinInputLength(graph);
  if (needed < 0) return {{}, "its graph is empty"};
  if (needed > scores.rows()) {
    return {
        {},
        fmt::format("it is too short for its transcript, with {} frames where {} are needed", scores.rows(), needed)};
  }
  hmm::AddTransitionCosts(graph, model, options.scales);
  if (options.careful) AppendBlindAlley(graph);
  const SearchGraph prepared(graph, model.pdf_of_id());
  AlignResult result{Search(prepared, scores, options.beam)};
  result.retried = !result.path && options.retry_beam > 0;
  if (result.retried) result.path = Search(prepared, scores, options.retry_beam);
  if (!result.path) result.failure = "no path within the beam reaches the end of its transcript";
  return result;
}

}  // namespace doppio::decoder
