// Small random graphs, and sums over their paths by enumeration.
#pragma once

#include <cmath>
#include <map>
#include <vector>

#include "base/random.h"
#include "support/expect.h"
#include "wfst/fst.h"

namespace doppio::testing {

// Connected, with a self-loop on every state. Labels run from 1.
inline Fst RandomCyclicGraph(Random& random, int32_t num_states, int32_t num_labels) {
  Fst graph{0, std::vector<Fst::State>(num_states)};
  for (int32_t s = 0; s < num_states; ++s) {
    for (const int32_t next : {s, (s + 1) % num_states, random.Integer(0, num_states - 1)}) {
      const int32_t label = random.Integer(1, num_labels);
      graph.AddArc(s, {label, label, 0.2F + 2 * random.Uniform(), next});
    }
    if (s + 1 == num_states || random.Chance(0.3)) graph.states[s].final = 0.1F + random.Uniform();
  }
  return graph;
}

// A frame graph with two states at each time but the first.
inline Fst RandomFrameGraph(Random& random, int32_t num_frames, int32_t num_labels) {
  Fst graph{0, std::vector<Fst::State>(2 * num_frames + 1)};
  for (int32_t s = 0; s < graph.NumStates(); ++s) {
    const int32_t t = (s + 1) / 2;
    if (t == num_frames) graph.states[s].final = random.Uniform();
    for (int32_t next = 2 * t + 1; t < num_frames && next <= 2 * t + 2; ++next) {
      const int32_t label = random.Integer(1, num_labels);
      graph.AddArc(s, {label, label, 2 * random.Uniform(), next});
    }
  }
  return graph;
}

using PathProbabilities = std::map<std::vector<int32_t>, double>;

// The total probability of each sequence of `length` labels, over the complete paths of an epsilon-free graph.
inline PathProbabilities PathsOf(const Fst& graph, size_t length) {
  PathProbabilities paths;
  std::vector<int32_t> labels;
  const auto walk = [&](const auto& self, int32_t state, double cost) -> void {
    if (labels.size() == length) {
      if (graph.states[state].is_final()) paths[labels] += std::exp(-cost - graph.states[state].final);
      return;
    }
    for (const Arc& arc : graph.states[state].arcs) {
      labels.push_back(arc.ilabel);
      self(self, arc.next, cost + arc.weight);
      labels.pop_back();
    }
  };
  walk(walk, graph.start, 0);
  return paths;
}

// The largest difference in log-probability; infinite if the sequences differ or there are none.
inline double WorstLogRatio(const PathProbabilities& a, const PathProbabilities& b) {
  double worst = a.size() == b.size() && !a.empty() ? 0 : HUGE_VAL;
  for (const auto& [labels, probability] : a) {
    worst = Worse(worst, b.contains(labels) ? std::abs(std::log(probability / b.at(labels))) : HUGE_VAL);
  }
  return worst;
}

}  // namespace doppio::testing
