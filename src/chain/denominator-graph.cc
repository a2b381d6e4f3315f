#include "chain/denominator-graph.h"

#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "base/error.h"
#include "chain/den-fst.h"
#include "wfst/fst-io.h"
#include "wfst/structure.h"

namespace doppio::chain {

DenominatorGraph::DenominatorGraph(const Fst& den_fst) : fst_(den_fst) {
  CheckDenominatorFst(den_fst);
  const std::vector<double> initial = InitialProbabilities(den_fst);
  num_pdfs_ = wfst::MaxLabel(den_fst, Side::kInput);
  std::vector<DenominatorEmission> arcs;
  std::vector<int32_t> pdfs;
  for (int32_t s = 0; s < den_fst.NumStates(); ++s) {
    for (const Arc& arc : den_fst.states[s].arcs) {
      arcs.push_back({s, arc.next, std::exp(-arc.weight)});
      pdfs.push_back(arc.ilabel - 1);
    }
  }
  on_device_ = CuDenominator({initial.begin(), initial.end()}, arcs, pdfs);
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
  const Fst den_fst = wfst::ReadFst(rxfilename);
  return WithContext(rxfilename, [&] { return DenominatorGraph(den_fst); });
}

}  // namespace doppio::chain
