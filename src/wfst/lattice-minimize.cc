#include <algorithm>

#include "base/error.h"
#include "wfst/lattice-determinize.h"
#include "wfst/numbering.h"
#include "wfst/structure.h"

namespace doppio::wfst {
namespace {

CompactLatticeWeight PullOutCommon(CompactLattice::State& state) {
  std::vector<CompactLatticeWeight*> ways;
  if (state.is_final()) ways.push_back(&state.final);
  for (CompactLattice::Arc& arc : state.arcs) ways.push_back(&arc.weight);
  return PullOutCommonWeight(ways);
}

}  // namespace

void MinimizeLattice(CompactLattice& lattice, float delta) {
  Connect(lattice);
  if (!TopSort(lattice)) Fail("the lattice has a cycle");
  std::vector<CompactLatticeWeight> pulled(lattice.states.size());
  std::vector<int32_t> merged_into(lattice.states.size());
  SequenceNumbering futures;
  std::vector<int32_t> state_of_future;
  for (int32_t s = lattice.NumStates() - 1; s >= 0; --s) {
    CompactLattice::State& state = lattice.states[s];
    for (CompactLattice::Arc& arc : state.arcs) {
      arc.weight.Append(pulled[arc.next]);
      arc.next = merged_into[arc.next];
    }
    if (s != lattice.start) pulled[s] = PullOutCommon(state);
    std::sort(state.arcs.begin(), state.arcs.end(), [](const auto& a, const auto& b) { return a.olabel < b.olabel; });
    std::vector<int32_t> key;
    state.final.AppendKey(key, delta);
    for (const CompactLattice::Arc& arc : state.arcs) {
      key.insert(key.end(), {arc.olabel, arc.next});
      arc.weight.AppendKey(key, delta);
    }
    const int32_t future = futures.Add(key);
    if (future == std::ssize(state_of_future)) state_of_future.push_back(s);
    merged_into[s] = state_of_future[future];
  }
  Connect(lattice);
}

}  // namespace doppio::wfst
