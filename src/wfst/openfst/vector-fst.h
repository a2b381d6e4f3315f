// What both modules need to hand a graph to OpenFst.
#pragma once

#include <fst/vector-fst.h>

#include "wfst/fst.h"

namespace doppio::wfst {

// The variable behind this flag has different names in different versions.
inline void KeepErrorsFromExiting() { FlagRegister<bool>::GetRegister()->SetFlag("fst_error_fatal", "false"); }

template <typename FstArc>
fst::VectorFst<FstArc> ToVectorFst(const Fst& graph) {
  fst::VectorFst<FstArc> result;
  result.AddStates(graph.states.size());
  result.SetStart(graph.start);
  for (int32_t s = 0; s < graph.NumStates(); ++s) {
    result.SetFinal(s, graph.states[s].final);
    result.ReserveArcs(s, graph.states[s].arcs.size());
    for (const Arc& arc : graph.states[s].arcs) result.AddArc(s, FstArc(arc.ilabel, arc.olabel, arc.weight, arc.next));
  }
  return result;
}

}  // namespace doppio::wfst
