#include "chain/den-fst.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "chain/merge-states.h"
#include "hmm/hmm-graph.h"
#include "wfst/algorithms.h"
#include "wfst/structure.h"

namespace doppio::chain {

Fst MakeDenominatorFst(const Fst& phone_lm, const hmm::Tree& tree, const hmm::TransitionModel& model) {
  if (!wfst::IsAcceptor(phone_lm) || wfst::HasInputEpsilons(phone_lm)) {
    Fail("the phone language model must be an acceptor without epsilons, as chain-est-phone-lm writes");
  }
  Fst graph = hmm::ExpandPhones(phone_lm, tree, model, /*transition_scale=*/1);
  hmm::AddSelfLoops(graph, model, /*self_loop_scale=*/1);
  hmm::MapToPdfLabels(graph, model);
  wfst::RemoveEpsilons(graph, Semiring::kLog);
  if (graph.NumArcs() == 0) Fail("the phone language model accepts no phone sequence");
  MergeEquivalentStates(graph, /*delta=*/0.01F);
  return graph;
}

void CheckDenominatorFst(const Fst& den_fst) {
  constexpr std::string_view kAdvice = "chain-make-den-fst makes the right one";
  if (den_fst.empty() || den_fst.NumArcs() == 0) Fail("this is not a denominator graph: it is empty; {}", kAdvice);
  if (!wfst::IsAcceptor(den_fst)) {
    Fail("this is not a denominator graph: its input and output labels differ, as a decoding graph's do; {}", kAdvice);
  }
  if (wfst::HasInputEpsilons(den_fst)) Fail("this is not a denominator graph: it has epsilon arcs; {}", kAdvice);
  constexpr int32_t kMostPdfs = 1 << 24;  // No network has more outputs.
  if (const int32_t label = wfst::MaxLabel(den_fst, Side::kInput); label > kMostPdfs) {
    Fail("this is not a denominator graph: its label {} is too large for a pdf; {}", label, kAdvice);
  }
  const auto ends_freely = [](const Fst::State& state) { return state.final == 0; };
  if (std::count_if(den_fst.states.begin(), den_fst.states.end(), ends_freely) >=
      std::max(den_fst.NumStates() - 1, 2)) {
    Fail("this is not a denominator graph: every state is final at no cost, as in normalization.fst; give den.fst");
  }
}

std::vector<double> InitialProbabilities(const Fst& den_fst) {
  struct Step {
    int32_t from;
    int32_t to;
    double probability;
  };
  std::vector<Step> steps;
  for (int32_t s = 0; s < den_fst.NumStates(); ++s) {
    const Fst::State& state = den_fst.states[s];
    double total = std::exp(-double{state.final});
    for (const Arc& arc : state.arcs) total += std::exp(-double{arc.weight});
    for (const Arc& arc : state.arcs) steps.push_back({s, arc.next, std::exp(-double{arc.weight}) / total});
  }

  constexpr int kWalkLength = 100;
  std::vector<double> mean(den_fst.NumStates());
  std::vector<double> current(mean.size());
  current[den_fst.start] = 1;
  for (int k = 0; k < kWalkLength; ++k) {
    const double total = std::accumulate(current.begin(), current.end(), 0.0);
    if (!(total > 0 && std::isfinite(total))) {
      Fail("this is not a denominator graph: it has no path of {} arcs, so it lacks the HMMs' self-loops", k);
    }
    for (size_t s = 0; s < mean.size(); ++s) mean[s] += current[s] / (total * kWalkLength);
    std::vector<double> next(mean.size());
    for (const Step& step : steps) next[step.to] += current[step.from] / total * step.probability;
    current = std::move(next);
  }
  return mean;
}

Fst MakeNormalizationFst(const Fst& den_fst) {
  const std::vector<double> initial = InitialProbabilities(den_fst);
  Fst graph = den_fst;
  graph.start = graph.AddState();
  for (int32_t s = 0; s < den_fst.NumStates(); ++s) {
    graph.states[s].final = 0;
    if (initial[s] > 0) graph.AddArc(graph.start, {kEpsilon, kEpsilon, static_cast<float>(-std::log(initial[s])), s});
  }
  wfst::RemoveEpsilons(graph, Semiring::kTropical);
  wfst::SortArcs(graph, Side::kInput);
  return graph;
}

}  // namespace doppio::chain
