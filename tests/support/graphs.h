// Random graphs, and their meaning found by walking every path.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "base/random.h"
#include "wfst/lattice.h"

namespace doppio::testing {

using Labels = std::vector<int32_t>;
using Relation = std::map<std::pair<Labels, Labels>, double>;  // From input and output to cost.

struct GraphShape {
  int32_t states = 6;
  int32_t inputs = 3;
  int32_t outputs = 0;  // 0 for an acceptor.
  bool cyclic = false;  // Arcs that lead back always have an input label.
};

inline Fst RandomFst(Random& random, GraphShape shape) {
  Fst fst{0, std::vector<Fst::State>(shape.states)};
  for (int32_t s = 0; s < shape.states; ++s) {
    if (s + 1 == shape.states || random.Chance(0.3)) fst.states[s].final = 2 * random.Uniform();
    for (int32_t n = random.Integer(1, 3); n > 0 && (shape.cyclic || s + 1 < shape.states); --n) {
      const int32_t next = random.Integer(shape.cyclic ? 0 : s + 1, shape.states - 1);
      const int32_t input = random.Integer(next > s ? 0 : 1, shape.inputs);
      const int32_t output = shape.outputs == 0 ? input : std::max(0, random.Integer(-1, shape.outputs));
      fst.AddArc(s, {input, output, 3 * random.Uniform(), next});
    }
  }
  return fst;
}

// Calls visit(inputs, outputs, cost) on each complete path with at most max_inputs input labels.
template <typename Visit>
void ForEachPath(const Fst& fst, size_t max_inputs, Visit visit) {
  const auto walk = [&](const auto& self, int32_t s, const Labels& inputs, const Labels& outputs, double cost) -> void {
    if (fst.states[s].is_final()) visit(inputs, outputs, cost + fst.states[s].final);
    for (const Arc& arc : fst.states[s].arcs) {
      Labels more_inputs = inputs;
      Labels more_outputs = outputs;
      if (arc.ilabel != kEpsilon) more_inputs.push_back(arc.ilabel);
      if (arc.olabel != kEpsilon) more_outputs.push_back(arc.olabel);
      if (more_inputs.size() <= max_inputs) self(self, arc.next, more_inputs, more_outputs, cost + arc.weight);
    }
  };
  if (!fst.empty()) walk(walk, fst.start, {}, {}, 0);
}

inline void AddPath(Relation& relation, const Labels& inputs, const Labels& outputs, double cost, Semiring semiring) {
  const auto [place, added] = relation.try_emplace({inputs, outputs}, cost);
  if (added) return;
  double& known = place->second;
  known = semiring == Semiring::kLog ? -std::log(std::exp(-known) + std::exp(-cost)) : std::min(known, cost);
}

inline Relation RelationOf(const Fst& fst, Semiring semiring = Semiring::kTropical, size_t max_inputs = 6) {
  Relation relation;
  ForEachPath(fst, max_inputs, [&](const Labels& inputs, const Labels& outputs, double cost) {
    AddPath(relation, inputs, outputs, cost, semiring);
  });
  return relation;
}

inline void ExpectSameRelation(const Relation& ours, const Relation& expected, double tolerance = 1e-4) {
  ASSERT_EQ(ours.size(), expected.size());
  for (const auto& [labels, cost] : expected) {
    ASSERT_TRUE(ours.contains(labels)) << ::testing::PrintToString(labels);
    ASSERT_NEAR(ours.at(labels), cost, tolerance) << ::testing::PrintToString(labels);
  }
}

// Every complete path whose total cost is at most the limit.
inline std::vector<wfst::LatticePath> PathsOf(const wfst::CompactLattice& lattice, float limit = kInfiniteCost) {
  std::map<int32_t, float> to_end;
  const auto rest = [&](const auto& self, int32_t s) -> float {
    if (to_end.contains(s)) return to_end[s];
    float best = lattice.states[s].final.cost.Total();
    for (const auto& arc : lattice.states[s].arcs)
      best = std::min(best, arc.weight.cost.Total() + self(self, arc.next));
    return to_end[s] = best;
  };
  std::vector<wfst::LatticePath> paths;
  const auto walk = [&](const auto& self, int32_t s, const wfst::LatticePath& path) -> void {
    if (path.cost.Total() + rest(rest, s) > limit) return;
    const auto extended = [&](int32_t word, const wfst::CompactLatticeWeight& weight) {
      wfst::LatticePath longer = path;
      if (word != kEpsilon) longer.words.push_back(word);
      longer.alignment.insert(longer.alignment.end(), weight.alignment.begin(), weight.alignment.end());
      longer.cost = longer.cost + weight.cost;
      return longer;
    };
    const wfst::LatticePath ended = extended(kEpsilon, lattice.states[s].final);
    if (lattice.states[s].is_final() && ended.cost.Total() <= limit) paths.push_back(ended);
    for (const auto& arc : lattice.states[s].arcs) self(self, arc.next, extended(arc.olabel, arc.weight));
  };
  if (!lattice.empty()) walk(walk, lattice.start, {});
  return paths;
}

}  // namespace doppio::testing
