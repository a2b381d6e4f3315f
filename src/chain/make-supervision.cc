#include "chain/make-supervision.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/integer-math.h"
#include "chain/frame-graph.h"
#include "chain/normalizer.h"
#include "hmm/hmm-graph.h"
#include "wfst/algorithms.h"
#include "wfst/structure.h"

namespace doppio::chain {
namespace {

constexpr int32_t kMaxFrames = 1 << 24;  // 46 hours.

Supervision OfOneSequence(Fst graph, int32_t num_frames, int32_t label_dim, bool end_to_end) {
  Supervision supervision{.label_dim = label_dim, .end_to_end = end_to_end};
  supervision.sequences.push_back({std::move(graph), num_frames});
  return supervision;
}

void CheckLongEnough(const Fst& graph, int32_t num_frames) {
  const int32_t needed = wfst::MinInputLength(graph);
  if (needed < 0) throw Unusable("its graph has no path");
  if (needed <= num_frames) return;
  throw Unusable(fmt::format("it is too short for its transcript, which needs {} frames after subsampling; it has {}",
                             needed, num_frames));
}

// By output frame.
std::vector<std::set<int32_t>> AllowedPhones(const TimedPhones& timed, const SupervisionOptions& options) {
  const int64_t factor = options.frame_subsampling_factor;
  std::vector<std::set<int32_t>> allowed(CeilDiv<int64_t>(timed.num_frames, factor));
  for (const TimedPhones::Span& span : timed.spans) {
    const int64_t begin = std::max<int64_t>(0, int64_t{span.begin} - options.left_tolerance);
    const int64_t end = std::min<int64_t>(timed.num_frames, int64_t{span.end} + options.right_tolerance);
    for (int64_t t = CeilDiv(begin, factor); t < CeilDiv(end, factor); ++t) allowed[t].insert(span.phone);
  }
  return allowed;
}

// The frame graph of the paths that have only allowed phones.
Fst Unroll(const Fst& graph, const hmm::TransitionModel& model, const std::vector<std::set<int32_t>>& allowed) {
  Fst unrolled;
  unrolled.start = unrolled.AddState();
  std::map<int32_t, int32_t> copy_of{{graph.start, unrolled.start}};
  for (const std::set<int32_t>& phones : allowed) {
    std::map<int32_t, int32_t> next_copy_of;
    for (const auto& [state, copy] : copy_of) {
      for (Arc arc : graph.states[state].arcs) {
        if (!phones.contains(model.Phone(arc.ilabel))) continue;
        const auto [next, added] = next_copy_of.try_emplace(arc.next, unrolled.NumStates());
        if (added) unrolled.AddState();
        arc.next = next->second;
        unrolled.AddArc(copy, arc);
      }
    }
    copy_of = std::move(next_copy_of);
  }
  for (const auto& [state, copy] : copy_of) unrolled.states[copy].final = graph.states[state].final;
  wfst::Connect(unrolled);
  return unrolled;
}

// Lets each transition be followed by any number of its HMM state's self-loops.
Fst WithFreeSelfLoops(const Fst& graph, const hmm::TransitionModel& model) {
  Fst looped;
  std::vector<std::pair<int32_t, int32_t>> origins;  // A state of the graph, and the self-loop that it is to have.
  std::map<std::pair<int32_t, int32_t>, int32_t> state_of_origin;
  const auto find_or_add = [&](int32_t state, int32_t loop) {
    const auto [place, added] = state_of_origin.try_emplace({state, loop}, looped.NumStates());
    if (added) {
      origins.emplace_back(state, loop);
      looped.states.push_back({.final = graph.states[state].final});
    }
    return place->second;
  };
  looped.start = find_or_add(graph.start, kEpsilon);
  for (int32_t s = 0; s < looped.NumStates(); ++s) {
    const auto [state, loop] = origins[s];
    if (loop != kEpsilon) looped.AddArc(s, {loop, loop, 0, s});
    for (Arc arc : graph.states[state].arcs) {
      arc.next = find_or_add(arc.next, model.SelfLoopId(model.StateIndex(arc.ilabel)));
      looped.AddArc(s, arc);
    }
  }
  return looped;
}

}  // namespace

TimedPhones TimedPhonesOf(std::span<const std::pair<int32_t, int32_t>> segments) {
  TimedPhones timed;
  std::vector<int32_t> phones;
  for (const auto& [phone, frames] : segments) {
    if (phone <= 0 || frames <= 0) {
      Fail("found phone {} with {} frames; both must be positive, as from ali-to-phones --write-lengths", phone,
           frames);
    }
    if (frames > kMaxFrames - timed.num_frames) Fail("the phones last more than {} frames", kMaxFrames);
    phones.push_back(phone);
    timed.spans.push_back({phone, timed.num_frames, timed.num_frames + frames});
    timed.num_frames += frames;
  }
  timed.phones = wfst::LinearAcceptor(phones);
  return timed;
}

TimedPhones TimedPhonesOf(wfst::CompactLattice lattice, float lm_scale) {
  constexpr std::string_view kAdvice = "it must come from lattice-align-phones --replace-output-symbols=true";
  wfst::Connect(lattice);
  if (lattice.empty()) throw Unusable("its lattice is empty");
  if (!wfst::TopSort(lattice)) Fail("the lattice has a cycle");
  TimedPhones timed;
  timed.phones = {lattice.start, std::vector<Fst::State>(lattice.NumStates())};
  std::vector<int32_t> times(lattice.NumStates(), -1);
  times[lattice.start] = 0;
  for (int32_t s = 0; s < lattice.NumStates(); ++s) {
    const wfst::CompactLattice::State& state = lattice.states[s];
    for (const wfst::CompactLattice::Arc& arc : state.arcs) {
      const auto frames = static_cast<int32_t>(arc.weight.alignment.size());
      if (arc.ilabel == kEpsilon && frames > 0) Fail("the lattice has frames that belong to no phone; {}", kAdvice);
      const int32_t known = std::exchange(times[arc.next], times[s] + frames);
      if (known >= 0 && known != times[arc.next]) {
        Fail("the lattice is damaged: paths of {} and of {} frames lead to one state", known, times[arc.next]);
      }
      timed.spans.push_back({arc.ilabel, times[s], times[arc.next]});
      timed.phones.AddArc(s, {arc.ilabel, arc.ilabel, arc.weight.cost.graph * lm_scale, arc.next});
    }
    if (!state.is_final()) continue;
    if (!state.final.alignment.empty()) Fail("the lattice has frames in a final weight; {}", kAdvice);
    timed.phones.states[s].final = state.final.cost.graph * lm_scale;
    timed.num_frames = std::max(timed.num_frames, times[s]);
  }
  wfst::RemoveEpsilons(timed.phones);
  if (lm_scale != 0) wfst::PushWeights(timed.phones, /*remove_total=*/true);
  return timed;
}

Supervision MakeConstrainedSupervision(const TimedPhones& timed, const hmm::Tree& tree,
                                       const hmm::TransitionModel& model, const SupervisionOptions& options) {
  const std::vector<std::set<int32_t>> allowed = AllowedPhones(timed, options);
  const auto num_frames = static_cast<int32_t>(allowed.size());
  if (num_frames == 0) throw Unusable("it has no frames");
  Fst graph = hmm::ExpandPhones(timed.phones, tree, model, /*transition_scale=*/0);
  hmm::AddSelfLoops(graph, model, /*self_loop_scale=*/0);
  wfst::Project(graph, Side::kInput);
  wfst::RemoveEpsilons(graph);
  CheckLongEnough(graph, num_frames);
  graph = Unroll(graph, model, allowed);
  if (graph.empty()) throw Unusable("its phones are too short to have a subsampled frame each within the tolerances");
  if (options.convert_to_pdfs) hmm::MapToPdfLabels(graph, model);
  const int32_t label_dim = options.convert_to_pdfs ? model.NumPdfs() : model.NumTransitionIds();
  Supervision supervision = OfOneSequence(std::move(graph), num_frames, label_dim, /*end_to_end=*/false);
  supervision.weight = options.weight;
  return supervision;
}

Supervision MakeFlatStartSupervision(Fst training_graph, const hmm::TransitionModel& model, int32_t num_frames) {
  CheckLongEnough(training_graph, num_frames);
  hmm::CheckGraphMatchesModel(training_graph, model);
  hmm::MapToPdfLabels(training_graph, model);
  wfst::RemoveEpsilons(training_graph);
  return OfOneSequence(std::move(training_graph), num_frames, model.NumPdfs(), /*end_to_end=*/true);
}

Supervision CutSupervision(const Supervision& utterance, int32_t begin, int32_t end) {
  if (utterance.end_to_end || utterance.NumSequences() != 1) Fail("only unmerged, constrained supervision can be cut");
  if (begin < 0 || begin >= end || end > utterance.MaxFrames()) {
    Fail("cannot cut frames {} to {} from a supervision of {}", begin, end - 1, utterance.MaxFrames());
  }
  const Fst& graph = utterance.sequences[0].graph;
  std::vector<int32_t> boundaries;
  FindFrameBoundaries(graph, boundaries);
  Supervision chunk = OfOneSequence(CutFrames(graph, boundaries, begin, end), end - begin, utterance.label_dim, false);
  chunk.weight = utterance.weight;
  return chunk;
}

Supervision MakeUnconstrained(const Supervision& constrained, const hmm::TransitionModel& model, Random random) {
  if (constrained.label_dim != model.NumTransitionIds()) {
    Fail(
        "the supervision has {} labels, but the model has {} transition-ids; use chain-get-supervision "
        "`convert_to_pdfs`=false with this model",
        constrained.label_dim, model.NumTransitionIds());
  }
  Fst graph = constrained.sequences[0].graph;
  std::vector<int32_t> alignment;
  for (int32_t s = graph.start; !graph.states[s].arcs.empty();) {
    const std::vector<Arc>& arcs = graph.states[s].arcs;
    const Arc& arc = arcs[random.Integer(0, static_cast<int32_t>(arcs.size()) - 1)];
    alignment.push_back(model.Pdf(arc.ilabel));
    s = arc.next;
  }

  // A self-loop on the first frame stays, since it is all there is of a phone that began before the chunk.
  for (int32_t s = 1; s < graph.NumStates(); ++s) {
    for (Arc& arc : graph.states[s].arcs) {
      if (model.IsSelfLoop(arc.ilabel)) arc.ilabel = arc.olabel = kEpsilon;
    }
  }
  graph = WithFreeSelfLoops(SmallestDeterministic(std::move(graph)), model);
  hmm::MapToPdfLabels(graph, model);
  Supervision supervision =
      OfOneSequence(SmallestDeterministic(std::move(graph)), constrained.MaxFrames(), model.NumPdfs(), true);
  supervision.weight = constrained.weight;
  supervision.alignment_pdfs = std::move(alignment);
  return supervision;
}

}  // namespace doppio::chain
