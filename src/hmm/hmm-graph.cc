#include "hmm/hmm-graph.h"

#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "wfst/numbering.h"

namespace doppio::hmm {
namespace {

// A state of the result stands for a state of the phone graph and the last context_width - 1 phones. A phone's HMM is
// laid down once its right context has been read.
class PhoneExpander {
 public:
  PhoneExpander(const Tree& tree, const TransitionModel& model, float transition_scale,
                std::span<const int32_t> disambiguation)
      : tree_(tree), model_(model), scales_{transition_scale, 0} {
    for (const int32_t symbol : disambiguation) {
      if (model.topology().Has(symbol)) Fail("{} is listed as a disambiguation symbol, but is a phone", symbol);
      disambiguation_.emplace(symbol, WaitingLabel() + 1 + static_cast<int32_t>(disambiguation_.size()));
    }
  }

  Fst Run(const Fst& phones) {
    if (phones.empty()) return {};
    result_.start = StateOf(phones.start, std::vector<int32_t>(tree_.context_width() - 1));
    for (int32_t number = 0; number < keys_.size(); ++number) {
      const int32_t from = state_of_key_[number];
      const Fst::State& state = phones.states[keys_[number].back()];
      const std::vector<int32_t> history(keys_[number].begin(), keys_[number].end() - 1);
      for (const Arc& arc : state.arcs) Follow(from, history, arc);
      if (state.is_final()) Finish(from, history, state.final);
    }
    return std::move(result_);
  }

 private:
  // Stands for a phone read at the start, before any HMM is due, so that the graph can still be determinized.
  int32_t WaitingLabel() const { return model_.NumTransitionIds() + 1; }

  int32_t StateOf(int32_t state, std::vector<int32_t> history) {
    history.push_back(state);
    const int32_t number = keys_.Add(history);
    if (number == std::ssize(state_of_key_)) state_of_key_.push_back(result_.AddState());
    return state_of_key_[number];
  }

  void Follow(int32_t from, const std::vector<int32_t>& history, Arc arc) {
    const auto symbol = disambiguation_.find(arc.ilabel);
    if (arc.ilabel == kEpsilon || symbol != disambiguation_.end()) {
      if (arc.ilabel != kEpsilon) arc.ilabel = symbol->second;
      arc.next = StateOf(arc.next, history);
      return result_.AddArc(from, arc);
    }
    if (!model_.topology().Has(arc.ilabel)) {
      Fail("the symbol {} is neither a phone of the model nor a listed disambiguation symbol", arc.ilabel);
    }
    std::vector<int32_t> window = history;
    window.push_back(arc.ilabel);
    arc.next = StateOf(arc.next, {window.begin() + 1, window.end()});
    AddHmm(from, window, arc);
  }

  // Lays down the phones that still wait for their right context.
  void Finish(int32_t from, std::vector<int32_t> window, float cost) {
    for (int32_t i = tree_.central_position() + 1; i < tree_.context_width(); ++i) {
      window.push_back(0);
      const int32_t next = result_.AddState();
      AddHmm(from, window, {kEpsilon, kEpsilon, std::exchange(cost, 0), next});
      window.erase(window.begin());
      from = next;
    }
    result_.states[from].final = cost;
  }

  // For each HMM state, its index in the transition model, or -1 if it emits nothing.
  const std::vector<int32_t>& TransitionStates(const std::vector<int32_t>& window, const Hmm& hmm) {
    const int32_t number = windows_.Add(window);
    if (number < std::ssize(states_of_window_)) return states_of_window_[number];
    const auto pdf = [&](int32_t pdf_class) {
      const auto found = tree_.Pdf(window, pdf_class);
      if (!found) Fail("the tree has no pdf for the phones [{}]; it may be for another phone set", Join(window, " "));
      return *found;
    };
    std::vector<int32_t>& states = states_of_window_.emplace_back(hmm.size(), -1);
    for (int32_t i = 0; i < std::ssize(hmm); ++i) {
      if (!hmm[i].emits()) continue;
      const int32_t phone = window[tree_.central_position()];
      states[i] = model_.FindState({phone, i, pdf(hmm[i].forward_class), pdf(hmm[i].self_loop_class)});
    }
    return states;
  }

  // Puts the HMM of the window's central phone in place of the arc, whose output and cost come first.
  void AddHmm(int32_t from, const std::vector<int32_t>& window, Arc arc) {
    const int32_t phone = window[tree_.central_position()];
    if (phone == 0) {
      arc.ilabel = disambiguation_.empty() ? kEpsilon : WaitingLabel();
      return result_.AddArc(from, arc);
    }
    const Hmm& hmm = model_.topology().HmmOf(phone);
    const std::vector<int32_t>& states = TransitionStates(window, hmm);
    std::vector<int32_t> nodes(hmm.size(), kNoState);
    nodes.back() = arc.next;
    std::vector<int32_t> pending;
    const auto leave = [&](int32_t node, int32_t i, int32_t output, float cost) {
      for (int32_t k = 0; k < std::ssize(hmm[i].transitions); ++k) {
        const auto [next, probability] = hmm[i].transitions[k];
        if (next == i) continue;
        if (nodes[next] == kNoState) {
          nodes[next] = result_.AddState();
          pending.push_back(next);
        }
        const int32_t id = hmm[i].emits() ? model_.TransitionId(states[i], k) : kEpsilon;
        const float own = id != kEpsilon ? model_.Cost(id, scales_) : -scales_.transition * std::log(probability);
        result_.AddArc(node, {id, output, cost + own, nodes[next]});
      }
    };
    leave(from, 0, arc.olabel, arc.weight);
    while (!pending.empty()) {
      const int32_t i = pending.back();
      pending.pop_back();
      leave(nodes[i], i, kEpsilon, 0);
    }
  }

  const Tree& tree_;
  const TransitionModel& model_;
  TransitionScales scales_;
  std::map<int32_t, int32_t> disambiguation_;
  Fst result_;
  wfst::SequenceNumbering keys_;
  std::vector<int32_t> state_of_key_;
  wfst::SequenceNumbering windows_;
  std::vector<std::vector<int32_t>> states_of_window_;
};

// The self-loop that belongs with an arc, or 0.
int32_t LoopOf(const Arc& arc, const TransitionModel& model) {
  return arc.ilabel == kEpsilon ? 0 : model.SelfLoopId(model.StateIndex(arc.ilabel));
}

constexpr int32_t kUnseen = -1;
constexpr int32_t kMixed = -2;

// For each state, the one self-loop that all arcs into it (or out of it) call for, or kMixed.
std::vector<int32_t> CommonLoops(const Fst& graph, const TransitionModel& model, bool incoming) {
  std::vector<int32_t> loops(graph.states.size(), kUnseen);
  const auto note = [&](int32_t s, int32_t loop) {
    loops[s] = loops[s] == kUnseen || loops[s] == loop ? loop : kMixed;
  };
  for (int32_t s = 0; s < graph.NumStates(); ++s) {
    if (incoming ? s == graph.start : graph.states[s].is_final()) note(s, 0);
    for (const Arc& arc : graph.states[s].arcs) note(incoming ? arc.next : s, LoopOf(arc, model));
  }
  return loops;
}

}  // namespace

Fst ExpandPhones(const Fst& phones, const Tree& tree, const TransitionModel& model, float transition_scale,
                 std::span<const int32_t> disambiguation) {
  return PhoneExpander(tree, model, transition_scale, disambiguation).Run(phones);
}

void RemoveDisambiguationSymbols(Fst& graph, const TransitionModel& model) {
  for (Fst::State& state : graph.states) {
    for (Arc& arc : state.arcs) {
      if (arc.ilabel > model.NumTransitionIds()) arc.ilabel = kEpsilon;
    }
  }
}

void AddSelfLoops(Fst& graph, const TransitionModel& model, float self_loop_scale, bool reorder) {
  const TransitionScales scales{0, self_loop_scale};
  const std::vector<int32_t> loops = CommonLoops(graph, model, reorder);
  const int32_t old_states = graph.NumStates();
  const auto add_loop = [&](int32_t s, int32_t loop) {
    graph.AddArc(s, {loop, kEpsilon, model.Cost(loop, scales), s});
  };

  wfst::SequenceNumbering extra;  // State old_states + n holds the loop extra[n][1] for the state extra[n][0].
  for (int32_t s = 0; s < old_states; ++s) {
    for (Arc arc : std::exchange(graph.states[s].arcs, {})) {
      const int32_t loop = LoopOf(arc, model);
      const int32_t holder = reorder ? arc.next : s;
      int32_t from = s;
      if (loop != 0) arc.weight += model.Cost(arc.ilabel, scales);
      if (loop != 0 && loops[holder] == kMixed) {
        const int32_t own = old_states + extra.Add(std::array{holder, loop});
        if (own == graph.NumStates()) {
          add_loop(graph.AddState(), loop);
          graph.AddArc(reorder ? own : s, {kEpsilon, kEpsilon, 0, reorder ? holder : own});
        }
        (reorder ? arc.next : from) = own;
      }
      graph.AddArc(from, arc);
    }
    if (loops[s] > 0) add_loop(s, loops[s]);
  }
}

void AddTransitionCosts(Fst& graph, const TransitionModel& model, TransitionScales scales) {
  for (Fst::State& state : graph.states) {
    for (Arc& arc : state.arcs) {
      if (arc.ilabel == kEpsilon) continue;
      model.CheckId(arc.ilabel);
      arc.weight += model.Cost(arc.ilabel, scales);
    }
  }
}

void MapToPdfLabels(Fst& graph, const TransitionModel& model) {
  for (Fst::State& state : graph.states) {
    for (Arc& arc : state.arcs) {
      if (arc.ilabel != kEpsilon) model.CheckId(arc.ilabel);
      arc.ilabel = arc.olabel = arc.ilabel == kEpsilon ? kEpsilon : model.Pdf(arc.ilabel) + 1;
    }
  }
}

}  // namespace doppio::hmm
