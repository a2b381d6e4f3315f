#include "chain/denominator-graph.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "base/error.h"
#include "chain/den-fst.h"
#include "wfst/fst-io.h"
#include "wfst/structure.h"

namespace doppio {
namespace {

// Appends each state's arcs. States come in order of their number of arcs, which makes the kernel's loops predictable.
std::vector<DenominatorFan> LayOut(const std::vector<std::vector<DenominatorArc>>& by_state,
                                   std::vector<DenominatorArc>& arcs) {
  std::vector<int32_t> order(by_state.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int32_t a, int32_t b) { return by_state[a].size() < by_state[b].size(); });
  std::vector<DenominatorFan> fans;
  for (const int32_t state : order) {
    const auto begin = static_cast<int32_t>(arcs.size());
    arcs.insert(arcs.end(), by_state[state].begin(), by_state[state].end());
    fans.push_back({state, begin, static_cast<int32_t>(arcs.size())});
  }
  return fans;
}

}  // namespace

DenominatorGraph::DenominatorGraph(const Fst& den_fst) : fst_(den_fst) {
  CheckDenominatorFst(den_fst);
  const std::vector<double> initial = InitialProbabilities(den_fst);
  initial_ = CuVector(std::vector<float>(initial.begin(), initial.end()));
  num_pdfs_ = MaxLabel(den_fst, Side::kInput);

  std::vector<std::vector<DenominatorArc>> entering(den_fst.NumStates());
  std::vector<std::vector<DenominatorArc>> leaving(den_fst.NumStates());
  for (int32_t s = 0; s < den_fst.NumStates(); ++s) {
    for (const Arc& arc : den_fst.states[s].arcs) {
      const int32_t pdf = arc.ilabel - 1;
      const float probability = std::exp(-arc.weight);
      entering[arc.next].push_back({s, pdf, probability});
      leaving[s].push_back({arc.next, pdf, probability});
    }
  }
  std::vector<DenominatorArc> arcs;
  entering_ = CuArray<DenominatorFan>(LayOut(entering, arcs));
  leaving_ = CuArray<DenominatorFan>(LayOut(leaving, arcs));
  arcs_ = CuArray<DenominatorArc>(arcs);
}

bool DenominatorGraph::SharesPathWith(const Fst& supervision) const {
  using Pair = std::pair<int32_t, int32_t>;  // A state here, and one of the supervision.
  std::vector<Pair> pending;
  pending.reserve(fst_.NumStates());
  for (int32_t s = 0; s < fst_.NumStates(); ++s) pending.emplace_back(s, supervision.start);
  std::set<Pair> seen;
  while (!pending.empty()) {
    const auto [ours, theirs] = pending.back();
    pending.pop_back();
    if (supervision.states[theirs].is_final()) return true;
    for (const Arc& a : fst_.states[ours].arcs) {
      for (const Arc& b : supervision.states[theirs].arcs) {
        if (a.ilabel == b.ilabel && seen.emplace(a.next, b.next).second) pending.emplace_back(a.next, b.next);
      }
    }
  }
  return false;
}

DenominatorGraph ReadDenominatorGraph(const std::string& rxfilename) {
  const Fst den_fst = ReadFst(rxfilename);
  return WithContext(rxfilename, [&] { return DenominatorGraph(den_fst); });
}

}  // namespace doppio
