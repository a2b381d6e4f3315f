#include "hmm/transition-model.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "io/file.h"

namespace doppio::hmm {
namespace {

std::vector<TransitionState> StatesOf(const Tree& tree, const Topology& topology) {
  std::vector<TransitionState> states;
  for (const int32_t phone : topology.phones()) {
    const Hmm& hmm = topology.HmmOf(phone);
    for (int32_t index = 0; index < std::ssize(hmm); ++index) {
      if (!hmm[index].emits()) continue;
      const auto pairs = tree.PdfPairs(phone, hmm[index].forward_class, hmm[index].self_loop_class, topology.phones());
      if (pairs.empty()) {
        Fail("the tree has no pdf for state {} of phone {}: it was made for another topology", index, phone);
      }
      for (const auto& [forward, self_loop] : pairs) states.push_back({phone, index, forward, self_loop});
    }
  }
  return states;
}

const HmmState& HmmStateOf(const Topology& topology, const TransitionState& state) {
  const Hmm& hmm = topology.HmmOf(state.phone);
  if (state.hmm_state < 0 || state.hmm_state >= std::ssize(hmm) || !hmm[state.hmm_state].emits()) {
    Fail("the transition model lists state {} of phone {}, which is not an emitting state of its topology",
         state.hmm_state, state.phone);
  }
  return hmm[state.hmm_state];
}

void WriteLine(Writer& out, std::string_view token) {
  out.WriteToken(token);
  out.EndLine();
}

}  // namespace

TransitionModel::TransitionModel(const Tree& tree, const Topology& topology)
    : TransitionModel(topology, StatesOf(tree, topology)) {}

TransitionModel::TransitionModel(Topology topology, std::vector<TransitionState> states)
    : topology_(std::move(topology)), states_(std::move(states)) {
  if (!std::is_sorted(states_.begin(), states_.end())) Fail("the states of the transition model are out of order");
  for (int32_t index = 0; index < std::ssize(states_); ++index) {
    const TransitionState& state = states_[index];
    for (const int32_t pdf : {state.forward_pdf, state.self_loop_pdf}) {
      if (pdf < 0 || pdf > Tree::kMaxPdf) Fail("the transition model gives phone {} the pdf {}", state.phone, pdf);
      num_pdfs_ = std::max(num_pdfs_, pdf + 1);
    }
    first_id_.push_back(NumTransitionIds() + 1);
    self_loop_id_.push_back(0);
    for (const auto& [next, probability] : HmmStateOf(topology_, state).transitions) {
      const bool loop = next == state.hmm_state;
      state_of_id_.push_back(index);
      pdf_of_id_.push_back(loop ? state.self_loop_pdf : state.forward_pdf);
      log_probs_.push_back(std::log(probability));
      if (loop) self_loop_id_.back() = NumTransitionIds();
    }
  }
}

int32_t TransitionModel::FindState(const TransitionState& state) const {
  const auto found = std::lower_bound(states_.begin(), states_.end(), state);
  if (found == states_.end() || *found != state) {
    Fail("the tree gives phone {} the pdfs {} and {}, which the transition model does not: they are from two models",
         state.phone, state.forward_pdf, state.self_loop_pdf);
  }
  return static_cast<int32_t>(found - states_.begin());
}

void TransitionModel::CheckId(int32_t id) const {
  if (id < 1 || id > NumTransitionIds()) {
    Fail("found transition-id {}, but the model's go from 1 to {}: this was made with another model", id,
         NumTransitionIds());
  }
}

void TransitionModel::CheckIds(std::span<const int32_t> ids) const {
  for (const int32_t id : ids) CheckId(id);
}

bool TransitionModel::LeavesPhone(int32_t id) const {
  const Hmm& hmm = topology_.HmmOf(Phone(id));
  return hmm[State(id).hmm_state].transitions[id - first_id_[StateIndex(id)]].first + 1 == std::ssize(hmm);
}

float TransitionModel::Cost(int32_t id, TransitionScales scales) const {
  const int32_t loop = SelfLoopId(StateIndex(id));
  if (loop == id) return -scales.self_loop * LogProb(id);
  constexpr float kLeastProbability = 1e-10F;
  const float leave = loop == 0 ? 0 : std::log(std::max(1 - std::exp(LogProb(loop)), kLeastProbability));
  return scales.transition * (leave - LogProb(id)) - scales.self_loop * leave;
}

void TransitionModel::SetLogProbs(Vector log_probs) {
  if (log_probs.size() != log_probs_.size()) {
    Fail("the transition model has {} log-probabilities, but needs {}", log_probs.size(), log_probs_.size());
  }
  for (const float value : log_probs) {
    if (!std::isfinite(value)) Fail("the transition model has the log-probability {}", value);
  }
  log_probs_ = std::move(log_probs);
}

void Read(Reader& in, TransitionModel& model) {
  if (in.PeekToken() == "<Nnet3>") {
    Fail("this is a raw network, but a model with transitions is needed; nnet3-am-init makes one");
  }
  in.Expect("<TransitionModel>");
  auto topology = ReadValue<Topology>(in);
  const bool triples = in.Accept("<Triples>");
  if (!triples) in.Expect("<Tuples>");
  std::vector<TransitionState> states;
  for (int32_t count = in.ReadInt(); count > 0; --count) {
    TransitionState& state = states.emplace_back();
    state.phone = in.ReadInt();
    state.hmm_state = in.ReadInt();
    state.forward_pdf = in.ReadInt();
    state.self_loop_pdf = triples ? state.forward_pdf : in.ReadInt();
  }
  in.Expect(triples ? "</Triples>" : "</Tuples>");
  model = TransitionModel(std::move(topology), std::move(states));
  model.SetLogProbs(ReadField<Vector>(in, "<LogProbs>"));
  in.Expect("</LogProbs>");
  in.Expect("</TransitionModel>");
}

void Write(Writer& out, const TransitionModel& model) {
  const bool triples = model.topology().IsPlain();
  WriteLine(out, "<TransitionModel>");
  Write(out, model.topology());
  WriteField(out, triples ? "<Triples>" : "<Tuples>", static_cast<int32_t>(model.states().size()));
  out.EndLine();
  for (const TransitionState& state : model.states()) {
    out.WriteInt(state.phone);
    out.WriteInt(state.hmm_state);
    out.WriteInt(state.forward_pdf);
    if (!triples) out.WriteInt(state.self_loop_pdf);
    out.EndLine();
  }
  WriteLine(out, triples ? "</Triples>" : "</Tuples>");
  WriteLine(out, "<LogProbs>");
  Write(out, model.log_probs());
  WriteLine(out, "</LogProbs>");
  WriteLine(out, "</TransitionModel>");
}

TransitionModel ReadTransitionModel(const std::string& rxfilename) { return ReadObject<TransitionModel>(rxfilename); }

}  // namespace doppio::hmm
