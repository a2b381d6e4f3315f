#include "wfst/reweight.h"

#include <algorithm>
#include <cmath>

#include "wfst/structure.h"

namespace doppio::wfst {
namespace {

// The leading eigenvector of the matrix of arc probabilities, in which ending counts as an arc back to the start.
std::vector<double> LeadingEigenvector(const Fst& fst, float delta) {
  constexpr int kMaxIterations = 200;
  constexpr double kDamping = 0.1;  // Keeps a periodic graph from oscillating.
  constexpr double kFloor = 1e-200;
  std::vector<double> probabilities;
  for (const Fst::State& state : fst.states) {
    probabilities.push_back(std::exp(-double{state.final}));
    for (const Arc& arc : state.arcs) probabilities.push_back(std::exp(-double{arc.weight}));
  }
  std::vector<double> vector(fst.states.size(), 1);
  std::vector<double> product(vector.size());
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    const double* probability = probabilities.data();
    double least = kInfiniteCost;
    double most = 0;
    for (size_t s = 0; s < vector.size(); ++s) {
      double sum = *probability++ * vector[fst.start];
      for (const Arc& arc : fst.states[s].arcs) sum += *probability++ * vector[arc.next];
      least = std::min(least, sum / vector[s]);
      most = std::max(most, sum / vector[s]);
      product[s] = sum + kDamping * vector[s];
    }
    if (std::log(most / least) <= delta) break;
    const double largest = *std::max_element(product.begin(), product.end());
    for (size_t s = 0; s < vector.size(); ++s) vector[s] = std::max(product[s] / largest, kFloor);
  }
  return vector;
}

bool CanJoin(const Arc& first, const Arc& second) { return first.olabel == kEpsilon || second.olabel == kEpsilon; }

// One of each pair of labels is epsilon.
Arc Joined(const Arc& first, const Arc& second) {
  return {first.ilabel + second.ilabel, first.olabel + second.olabel, first.weight + second.weight, second.next};
}

// Leads arcs past the states that have nothing but one epsilon arc. A connected graph has no cycle of such states.
void SkipLoneEpsilons(Fst& fst) {
  for (Fst::State& state : fst.states) {
    for (Arc& arc : state.arcs) {
      for (;;) {
        const Fst::State& next = fst.states[arc.next];
        if (next.is_final() || next.arcs.size() != 1) break;
        if (next.arcs[0].ilabel != kEpsilon || !CanJoin(arc, next.arcs[0])) break;
        arc = Joined(arc, next.arcs[0]);
      }
    }
  }
}

// Merges a state whose only way in is an epsilon arc into that arc's source.
void AbsorbEpsilonTargets(Fst& fst) {
  std::vector<int32_t> ways_in(fst.states.size());
  ways_in[fst.start] = 1;
  for (const Fst::State& state : fst.states) {
    for (const Arc& arc : state.arcs) ++ways_in[arc.next];
  }
  for (Fst::State& state : fst.states) {
    for (size_t i = 0; i < state.arcs.size();) {
      const Arc link = state.arcs[i];
      Fst::State& next = fst.states[link.next];
      if (link.ilabel != kEpsilon || ways_in[link.next] != 1 ||
          (next.is_final() && (state.is_final() || link.olabel != kEpsilon)) ||
          !std::all_of(next.arcs.begin(), next.arcs.end(), [&](const Arc& arc) { return CanJoin(link, arc); })) {
        ++i;
        continue;
      }
      if (next.is_final()) state.final = link.weight + next.final;
      for (const Arc& arc : next.arcs) state.arcs.push_back(Joined(link, arc));
      next = {};
      state.arcs[i] = state.arcs.back();
      state.arcs.pop_back();
    }
  }
}

}  // namespace

void EqualizeStateTotals(Fst& fst, float delta) {
  if (fst.empty()) return;
  std::vector<double> potential = LeadingEigenvector(fst, delta);
  for (double& value : potential) value = std::log(value);
  for (int32_t s = 0; s < fst.NumStates(); ++s) {
    fst.states[s].final += static_cast<float>(potential[s] - potential[fst.start]);
    for (Arc& arc : fst.states[s].arcs) arc.weight += static_cast<float>(potential[s] - potential[arc.next]);
  }
}

void RemoveEasyEpsilons(Fst& fst) {
  Connect(fst);
  if (fst.empty()) return;
  SkipLoneEpsilons(fst);
  Connect(fst);
  AbsorbEpsilonTargets(fst);
  Connect(fst);
}

}  // namespace doppio::wfst
