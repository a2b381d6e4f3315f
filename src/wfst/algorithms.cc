#include "wfst/algorithms.h"

#include <bit>
#include <cmath>

#include "base/error.h"
#include "base/module.h"
#include "wfst/numbering.h"
#include "wfst/openfst-backend.h"
#include "wfst/structure.h"

namespace doppio::wfst {
namespace {

const OpenFstBackend* LoadBackend() {
  const Module module("libdoppio-openfst.so", "DoppioOpenFstBackend");
  if (!module) Fail("cannot load OpenFst: {}", module.failure());
  return module.Entry<decltype(DoppioOpenFstBackend)>()();
}

const OpenFstBackend& Backend() {
  static const OpenFstBackend* const backend = LoadBackend();
  return *backend;
}

Fst Checked(std::optional<Fst> result, std::string_view operation) {
  if (!result) Fail("OpenFst could not {} a graph; its message above gives the cause", operation);
  return std::move(*result);
}

OpenFstBackend::Operand Prepare(Fst fst, Side matched) {
  SortArcs(fst, matched);
  return Backend().Prepare(fst);
}

// The parts of a code in Minimize.
enum CodePart { kInputLabel, kOutputLabel, kCostBits, kRepeat };
constexpr int32_t kFinalMark = -1;

// An acceptor without costs, whose labels less 1 are numbers in `codes`. Final costs become arcs to one last state.
// Arcs of one state that agree in labels and cost are told apart by a count, so the result is deterministic.
Fst Encode(const Fst& fst, float delta, SequenceNumbering& codes) {
  Fst encoded{fst.start, std::vector<Fst::State>(fst.states.size() + 1)};
  encoded.states.back().final = 0;
  std::vector<int32_t> last_user;
  std::vector<int32_t> code;
  const auto add = [&](int32_t state, const Arc& arc) {
    const float cost = (delta > 0 ? std::round(arc.weight / delta) * delta : arc.weight) + 0.0F;  // Never -0.
    code = {arc.ilabel, arc.olabel, std::bit_cast<int32_t>(cost), 0};
    int32_t number = codes.Add(code);
    for (; number < std::ssize(last_user) && last_user[number] == state; number = codes.Add(code)) ++code[kRepeat];
    last_user.resize(codes.size());
    last_user[number] = state;
    encoded.AddArc(state, {number + 1, number + 1, 0, arc.next});
  };
  for (int32_t s = 0; s < fst.NumStates(); ++s) {
    for (const Arc& arc : fst.states[s].arcs) add(s, arc);
    if (fst.states[s].is_final()) add(s, {kFinalMark, kFinalMark, fst.states[s].final, fst.NumStates()});
  }
  return encoded;
}

void Decode(Fst& fst, const SequenceNumbering& codes) {
  for (Fst::State& state : fst.states) {
    state.final = kInfiniteCost;
    for (Arc& arc : state.arcs) {
      const auto code = codes[arc.ilabel - 1];
      arc = {code[kInputLabel], code[kOutputLabel], std::bit_cast<float>(code[kCostBits]), arc.next};
      if (arc.ilabel == kFinalMark) state.final = arc.weight;
    }
  }
  Connect(fst);  // Drops the last state and the arcs to it.
}

}  // namespace

Fst Compose(const Fst& a, const Fst& b) { return Composer(a, Side::kOutput).Compose(b); }

Composer::Composer(const Fst& fixed, Side matched) : fixed_(Prepare(fixed, matched)), matched_(matched) {}

Fst Composer::Compose(const Fst& other) const {
  return Checked(matched_ == Side::kOutput ? Backend().Compose(fixed_, Prepare(other, Side::kInput))
                                           : Backend().Compose(Prepare(other, Side::kOutput), fixed_),
                 "compose");
}

void RemoveEpsilons(Fst& fst, Semiring semiring) {
  if (HasInputEpsilonCycle(fst)) Fail("the graph has a cycle of arcs without input labels");  // OpenFst may never end.
  if (!fst.empty()) fst = Checked(Backend().RemoveEpsilons(fst, semiring), "remove the epsilons of");
}

void Minimize(Fst& fst, float delta) {
  if (fst.empty()) return;
  SequenceNumbering codes;
  fst = Encode(fst, delta, codes);
  fst = Checked(Backend().Minimize(std::move(fst)), "minimize");
  Decode(fst, codes);
  SortArcs(fst, Side::kInput);
}

void PushWeights(Fst& fst, bool remove_total) {
  if (!fst.empty()) fst = Checked(Backend().Push(fst, remove_total), "push the weights of");
}

}  // namespace doppio::wfst
