// Tells whether a graph's transition-ids are another model's.

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "hmm/hmm-graph.h"
#include "wfst/graph-source.h"
#include "wfst/structure.h"

namespace doppio::hmm {
namespace {

// Whether every phone emits in its first state and passes through it once, so that leaving it marks a new phone.
bool FirstStatesMarkPhones(const Topology& topology) {
  for (const int32_t phone : topology.phones()) {
    const Hmm& hmm = topology.HmmOf(phone);
    if (!hmm[0].emits()) return false;
    for (size_t i = 1; i < hmm.size(); ++i) {
      for (const auto& [next, probability] : hmm[i].transitions) {
        if (next == 0) return false;
      }
    }
  }
  return true;
}

// Two paths that part at a state have the same phones behind them. If they also have the same phones ahead, any tree
// gives them the same pdfs. Read with the wrong model, different phones pass for one, and this fails.
class ContextChecker {
 public:
  ContextChecker(const Fst& graph, const TransitionModel& model) : graph_(graph), model_(model) {}

  void Run() {
    constexpr int kRightContext = 3;  // More than any tree in use has.
    for (int32_t s = 0; s < graph_.NumStates() && budget_ > 0; ++s) {
      const std::vector<Step>& steps = NextPhones(s);
      for (auto a = steps.begin(); a != steps.end(); ++a) {
        for (auto b = a + 1; b != steps.end() && b->phone == a->phone && --budget_ > 0; ++b) {
          if (a->state == b->state || !HaveCommonFuture(a->next, b->next, kRightContext)) continue;
          Fail(
              "the graph was made for another model: with this one's transition-ids, phone {} has two HMMs in one "
              "context",
              a->phone);
        }
      }
    }
  }

 private:
  struct Step {
    int32_t phone;
    int32_t state;  // In the transition model.
    int32_t next;   // In the graph.
  };
  static bool ByPhone(const Step& a, const Step& b) { return a.phone < b.phone; }

  const std::vector<Step>& NextPhones(int32_t from) {
    const auto [place, added] = next_phones_.try_emplace(from);
    std::vector<Step>& steps = place->second;
    if (!added) return steps;
    std::set<int32_t> seen{from};
    std::vector<int32_t> pending{from};
    for (size_t i = 0; i < pending.size() && budget_ > 0; ++i) {
      for (const Arc& arc : graph_.states[pending[i]].arcs) {
        --budget_;
        const int32_t id = arc.ilabel;
        if (id != kEpsilon && model_.State(id).hmm_state == 0 && !model_.IsSelfLoop(id)) {
          steps.push_back({model_.Phone(id), model_.StateIndex(id), arc.next});
        } else if (seen.insert(arc.next).second) {
          pending.push_back(arc.next);
        }
      }
    }
    std::sort(steps.begin(), steps.end(), ByPhone);
    return steps;
  }

  bool HaveCommonFuture(int32_t first, int32_t second, int phones) {
    if (phones == 0) return true;
    const std::vector<Step>& others = NextPhones(second);
    for (const Step& step : NextPhones(first)) {
      if (--budget_ <= 0) return false;
      const auto [begin, end] = std::equal_range(others.begin(), others.end(), step, ByPhone);
      for (auto other = begin; other != end; ++other) {
        if (HaveCommonFuture(step.next, other->next, phones - 1)) return true;
      }
    }
    return false;
  }

  const Fst& graph_;
  const TransitionModel& model_;
  std::map<int32_t, std::vector<Step>> next_phones_;
  int64_t budget_ = 200'000;  // Arcs to look at: a few milliseconds.
};

}  // namespace

void CheckGraphMatchesModel(const Fst& graph, const TransitionModel& model) {
  const int32_t largest = wfst::MaxLabel(graph, Side::kInput);
  if (largest > model.NumTransitionIds()) {
    Fail("the graph was made for another model: it has transition-id {}, and this model has only {}", largest,
         model.NumTransitionIds());
  }
  if (FirstStatesMarkPhones(model.topology())) ContextChecker(graph, model).Run();
}

void CheckWordsAreWhole(const wfst::ArcSource& graph, const TransitionModel& model, std::span<const char> places) {
  constexpr int64_t kMostArcs = 20'000;
  if (places.empty() || !FirstStatesMarkPhones(model.topology())) return;
  std::vector<std::pair<int32_t, bool>> pending{{graph.Start(), false}};  // With whether a word has begun.
  std::set<int32_t> seen{graph.Start()};
  std::vector<Arc> arcs;
  int64_t looked_at = 0;
  int64_t phones = 0;
  int64_t misplaced = 0;
  for (size_t i = 0; i < pending.size() && looked_at < kMostArcs; ++i) {
    const auto [state, inside] = pending[i];
    ReadState(graph, state, arcs);
    for (const Arc& arc : arcs) {
      ++looked_at;
      const int32_t id = arc.ilabel;
      bool then_inside = inside;
      if (id != kEpsilon && id <= model.NumTransitionIds() && model.State(id).hmm_state == 0 && !model.IsSelfLoop(id)) {
        const char place = places[model.Phone(id)];
        ++phones;
        misplaced += inside != (place == 'I' || place == 'E') ? 1 : 0;
        then_inside = place == 'B' || place == 'I';
      }
      if (seen.insert(arc.next).second) pending.emplace_back(arc.next, then_inside);
    }
  }
  if (10 * misplaced <= phones) return;
  Fail(
      "the graph was made for another model: with this one's transition-ids, {} of {} phones are out of place in their "
      "words",
      misplaced, phones);
}

}  // namespace doppio::hmm
