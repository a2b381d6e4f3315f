#include "decoder/decode.h"

#include <algorithm>

#include "base/error.h"
#include "wfst/lattice-determinize.h"

namespace doppio::decoder {
namespace {

// Gives each phone's first transition an output of its own, above all words, and returns the highest word.
int32_t MarkPhones(wfst::Lattice& lattice, const hmm::TransitionModel& model) {
  int32_t last_word = 0;
  for (const wfst::Lattice::State& state : lattice.states) {
    for (const wfst::Lattice::Arc& arc : state.arcs) last_word = std::max(last_word, arc.olabel);
  }
  if (last_word > INT32_MAX - hmm::Topology::kMaxPhone)
    Fail("the graph has the word id {}, which is too large", last_word);
  for (int32_t s = 0, states = lattice.NumStates(); s < states; ++s) {
    for (size_t i = 0; i < lattice.states[s].arcs.size(); ++i) {
      wfst::Lattice::Arc arc = lattice.states[s].arcs[i];
      if (arc.ilabel == kEpsilon || model.State(arc.ilabel).hmm_state != 0 || model.IsSelfLoop(arc.ilabel)) continue;
      const int32_t mark = last_word + model.Phone(arc.ilabel);
      if (arc.olabel == kEpsilon) {
        arc.olabel = mark;
      } else {
        const int32_t middle = lattice.AddState();
        lattice.AddArc(middle, {kEpsilon, mark, {}, arc.next});
        arc.next = middle;
      }
      lattice.states[s].arcs[i] = arc;
    }
  }
  return last_word;
}

// Keeps the best path for each sequence of words and phones, so alternative pronunciations stay.
wfst::DeterminizedLattice DeterminizeByPhones(wfst::Lattice lattice, const hmm::TransitionModel& model,
                                              const wfst::LatticeDeterminizeOptions& options) {
  const int32_t last_word = MarkPhones(lattice, model);
  wfst::DeterminizedLattice result = wfst::DeterminizeLattice(std::move(lattice), options);
  for (wfst::CompactLattice::State& state : result.lattice.states) {
    for (wfst::CompactLattice::Arc& arc : state.arcs) {
      if (arc.olabel > last_word) arc.ilabel = arc.olabel = kEpsilon;
    }
  }
  result.lattice = wfst::ToCompactLattice(wfst::ToLattice(result.lattice));
  return result;
}

wfst::DeterminizedLattice Compact(wfst::Lattice raw, const hmm::TransitionModel& model, const DecodeOptions& options) {
  const wfst::LatticeDeterminizeOptions limits{options.search.lattice_beam, options.delta, options.max_mem};
  if (!options.word_determinize && !options.phone_determinize)
    return {wfst::ToCompactLattice(std::move(raw)), limits.beam};
  if (!options.word_determinize) return DeterminizeByPhones(std::move(raw), model, limits);
  wfst::DeterminizedLattice result = wfst::DeterminizeLattice(std::move(raw), limits);
  if (options.minimize) wfst::MinimizeLattice(result.lattice, options.delta);
  return result;
}

}  // namespace

std::optional<Decoding> FinishDecoding(const BeamSearch& search, const hmm::TransitionModel& model,
                                       const DecodeOptions& options, float acoustic_scale) {
  const bool reached_final_state = search.ReachedFinalState();
  if (!reached_final_state && !options.allow_partial) return std::nullopt;
  wfst::Lattice raw = search.RawLattice(reached_final_state);
  std::optional<wfst::LatticePath> best = wfst::BestPath(raw);
  if (!best) return std::nullopt;

  Decoding result{std::move(*best), {}, reached_final_state, options.search.lattice_beam};
  if (options.determinize_lattice) {
    wfst::DeterminizedLattice compact = Compact(std::move(raw), model, options);
    result.lattice = std::move(compact.lattice);
    result.lattice_beam = compact.beam;
  } else {
    result.lattice = std::move(raw);
  }
  if (acoustic_scale != 0)
    std::visit([&](auto& kind) { wfst::Scale(kind, {.acoustic = 1 / acoustic_scale}); }, result.lattice);
  return result;
}

}  // namespace doppio::decoder
