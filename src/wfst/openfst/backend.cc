// Calls the algorithms that libfstscript has already compiled, and uses only
// what versions 1.7.9 and 1.8 have in common.

#include "wfst/openfst-backend.h"

#include <fst/script/compose.h>
#include <fst/script/fst-class.h>
#include <fst/script/minimize.h>
#include <fst/script/push.h>
#include <fst/script/rmepsilon.h>

#include "wfst/openfst/vector-fst.h"

namespace doppio::wfst {
namespace {

namespace script = fst::script;
using Graph = script::VectorFstClass;

constexpr float kConvergence = 1e-6F;

std::unique_ptr<Graph> Export(const Fst& graph, Semiring semiring = Semiring::kTropical) {
  return semiring == Semiring::kLog ? std::make_unique<Graph>(ToVectorFst<fst::LogArc>(graph))
                                    : std::make_unique<Graph>(ToVectorFst<fst::StdArc>(graph));
}

template <typename FstArc>
Fst Import(const fst::Fst<FstArc>& graph) {
  Fst result;
  result.start = graph.Start();
  result.states.resize(fst::CountStates(graph));
  for (int32_t s = 0; s < result.NumStates(); ++s) {
    result.states[s].final = graph.Final(s).Value();
    result.states[s].arcs.reserve(graph.NumArcs(s));
    for (fst::ArcIterator<fst::Fst<FstArc>> arcs(graph, s); !arcs.Done(); arcs.Next()) {
      const FstArc& arc = arcs.Value();
      result.AddArc(s, {arc.ilabel, arc.olabel, arc.weight.Value(), arc.nextstate});
    }
  }
  return result;
}

std::optional<Fst> Import(const Graph& graph) {
  if (graph.Properties(fst::kError, false) != 0) return std::nullopt;
  if (const auto* in_log = graph.GetFst<fst::LogArc>()) return Import(*in_log);
  return Import(*graph.GetFst<fst::StdArc>());
}

class Backend final : public OpenFstBackend {
 public:
  Backend() { KeepErrorsFromExiting(); }

  Operand Prepare(const Fst& sorted) const override { return std::shared_ptr<const Graph>(Export(sorted)); }

  std::optional<Fst> Compose(const Operand& left, const Operand& right) const override {
    Graph result(fst::StdArc::Type());
    script::Compose(*static_cast<const Graph*>(left.get()), *static_cast<const Graph*>(right.get()), &result);
    return Import(result);
  }

  std::optional<Fst> RemoveEpsilons(const Fst& graph, Semiring semiring) const override {
    const auto work = Export(graph, semiring);
    const auto no_pruning = script::WeightClass::Zero(work->WeightType());
    script::RmEpsilon(work.get(), {fst::AUTO_QUEUE, true, no_pruning, fst::kNoStateId, kConvergence});
    return Import(*work);
  }

  std::optional<Fst> Minimize(Fst deterministic) const override {
    const auto work = Export(deterministic);
    deterministic = {};  // Minimizing takes more memory than any other step toward a decoding graph.
    script::Minimize(work.get());
    return Import(*work);
  }

  std::optional<Fst> Push(const Fst& graph, bool remove_total) const override {
    const auto work = Export(graph);
    script::Push(work.get(), fst::REWEIGHT_TO_INITIAL, kConvergence, remove_total);
    return Import(*work);
  }
};

}  // namespace

const OpenFstBackend* DoppioOpenFstBackend() {
  static const Backend backend;
  return &backend;
}

}  // namespace doppio::wfst
