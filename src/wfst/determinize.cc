#include "wfst/determinize.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "wfst/numbering.h"
#include "wfst/structure.h"

namespace doppio::wfst {
namespace {

// An input state, with the cost and the output that are still owed on the way to it.
struct Element {
  int32_t state = 0;
  int32_t output = 0;  // A number in Determinizer::outputs_; 0 is the empty sequence.
  float cost = 0;
};
using Subset = std::vector<Element>;

// The subset construction. A subset is closed under input epsilons, and lists only the states that have other arcs or
// are final.
class Determinizer {
 public:
  Determinizer(const Fst& input, const DeterminizeOptions& options)
      : input_(input), options_(options), slot_(input.states.size(), kAbsent) {
    outputs_.Add({});
  }

  std::optional<Fst> Run() {
    Reach({input_.start, 0, 0});
    result_.start = StateOf(Close());
    for (size_t number = 0; number < subsets_.size(); ++number) {
      if (result_.NumStates() > options_.max_states) return std::nullopt;
      const auto [state, subset] = std::move(subsets_[number]);
      AddFinal(state, subset);
      AddArcs(state, subset);
    }
    return std::move(result_);
  }

 private:
  static constexpr int32_t kAbsent = -1;

  float Plus(float a, float b) const {
    const float least = std::min(a, b);
    if (options_.semiring == Semiring::kTropical || std::max(a, b) == kInfiniteCost) return least;
    return least - std::log1p(std::exp(-std::abs(a - b)));
  }

  Element Follow(const Element& from, const Arc& arc) {
    if (arc.olabel == kEpsilon) return {arc.next, from.output, from.cost + arc.weight};
    labels_.assign(outputs_[from.output].begin(), outputs_[from.output].end());
    labels_.push_back(arc.olabel);
    return {arc.next, outputs_.Add(labels_), from.cost + arc.weight};
  }

  void CheckSameOutput(int32_t a, int32_t b) const {
    if (a == b) return;
    Fail("one input has two outputs, [{}] and [{}]; words that sound alike need disambiguation symbols",
         Join(outputs_[a], " "), Join(outputs_[b], " "));
  }

  // Adds a path to the subset that is being gathered.
  void Reach(const Element& path) {
    constexpr float kNegligible = 1e-6F;
    if (path.cost == kInfiniteCost) return;
    int32_t& slot = slot_[path.state];
    if (slot == kAbsent) {
      slot = static_cast<int32_t>(gathered_.size());
      gathered_.push_back({path.state, path.output, kInfiniteCost});
      unspread_.push_back(kInfiniteCost);
    }
    Element& element = gathered_[slot];
    CheckSameOutput(element.output, path.output);
    const float before = std::exchange(element.cost, Plus(element.cost, path.cost));
    if (before - element.cost < kNegligible) return;
    if (unspread_[slot] == kInfiniteCost) queue_.push_back(slot);
    unspread_[slot] = Plus(unspread_[slot], path.cost);
  }

  // Follows input epsilons from what has been gathered, and returns the subset.
  Subset Close() {
    constexpr size_t kMaxVisitsPerState = 10000;
    for (size_t i = 0; i < queue_.size(); ++i) {
      if (i > kMaxVisitsPerState * gathered_.size()) Fail("the graph has a cycle of epsilons with no finite cost");
      Element from = gathered_[queue_[i]];
      from.cost = std::exchange(unspread_[queue_[i]], kInfiniteCost);
      for (const Arc& arc : input_.states[from.state].arcs) {
        if (arc.ilabel != kEpsilon) break;
        Reach(Follow(from, arc));
      }
    }
    Subset subset;
    for (const Element& element : gathered_) {
      slot_[element.state] = kAbsent;
      const Fst::State& state = input_.states[element.state];
      if (state.is_final() || state.arcs.back().ilabel != kEpsilon) subset.push_back(element);
    }
    gathered_.clear();
    unspread_.clear();
    queue_.clear();
    std::sort(subset.begin(), subset.end(), [](const Element& a, const Element& b) { return a.state < b.state; });
    return subset;
  }

  // Takes the total cost and the common start of the outputs out of a subset, and returns them.
  std::pair<float, std::vector<int32_t>> Normalize(Subset& subset) {
    float total = kInfiniteCost;
    std::vector<int32_t> prefix(outputs_[subset[0].output].begin(), outputs_[subset[0].output].end());
    for (const Element& element : subset) {
      total = Plus(total, element.cost);
      const auto output = outputs_[element.output];
      prefix.erase(std::mismatch(prefix.begin(), prefix.end(), output.begin(), output.end()).first, prefix.end());
    }
    for (Element& element : subset) {
      element.cost -= total;
      if (prefix.empty()) continue;
      const auto rest = outputs_[element.output].subspan(prefix.size());
      labels_.assign(rest.begin(), rest.end());
      element.output = outputs_.Add(labels_);
    }
    return {total, std::move(prefix)};
  }

  int32_t StateOf(Subset subset) {
    labels_.clear();
    for (const auto& [state, output, cost] : subset) {
      labels_.insert(labels_.end(), {state, output, std::bit_cast<int32_t>(std::round(cost / options_.delta) + 0.0F)});
    }
    const int32_t number = keys_.Add(labels_);
    if (number == std::ssize(subsets_)) subsets_.emplace_back(result_.AddState(), std::move(subset));
    return subsets_[number].first;
  }

  // An arc, and after it one with an epsilon input for each output beyond the first.
  void AddPath(int32_t from, int32_t input, std::span<const int32_t> output, float cost, int32_t to) {
    for (; output.size() > 1; output = output.subspan(1)) {
      const int32_t middle = result_.AddState();
      result_.AddArc(from, {std::exchange(input, kEpsilon), output[0], std::exchange(cost, 0), middle});
      from = middle;
    }
    result_.AddArc(from, {input, output.empty() ? kEpsilon : output[0], cost, to});
  }

  void AddFinal(int32_t state, const Subset& subset) {
    Element end{0, 0, kInfiniteCost};
    for (const Element& element : subset) {
      if (!input_.states[element.state].is_final()) continue;
      if (end.cost != kInfiniteCost) CheckSameOutput(end.output, element.output);
      end = {0, element.output, Plus(end.cost, element.cost + input_.states[element.state].final)};
    }
    if (end.output == 0) {
      result_.states[state].final = end.cost;
    } else {
      const int32_t last = result_.AddState();
      result_.states[last].final = 0;
      AddPath(state, kEpsilon, outputs_[end.output], end.cost, last);
    }
  }

  void AddArcs(int32_t state, const Subset& subset) {
    steps_.clear();
    for (const Element& element : subset) {
      for (const Arc& arc : input_.states[element.state].arcs) {
        if (arc.ilabel != kEpsilon) steps_.emplace_back(arc.ilabel, Follow(element, arc));
      }
    }
    if (subset.size() > 1) {
      std::stable_sort(steps_.begin(), steps_.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
    }
    for (size_t i = 0; i < steps_.size();) {
      const int32_t label = steps_[i].first;
      for (; i < steps_.size() && steps_[i].first == label; ++i) Reach(steps_[i].second);
      Subset next = Close();
      if (next.empty()) continue;
      const auto [cost, output] = Normalize(next);
      AddPath(state, label, output, cost, StateOf(std::move(next)));
    }
  }

  const Fst& input_;
  const DeterminizeOptions& options_;
  Fst result_;
  SequenceNumbering outputs_;
  SequenceNumbering keys_;                           // Of the subsets, with rounded costs.
  std::vector<std::pair<int32_t, Subset>> subsets_;  // With their states in the result.

  Subset gathered_;
  std::vector<float> unspread_;  // For each of gathered_, the cost not yet passed along its epsilons.
  std::vector<int32_t> slot_;    // For each input state, its place in gathered_.
  std::vector<int32_t> queue_;
  std::vector<std::pair<int32_t, Element>> steps_;
  std::vector<int32_t> labels_;
};

}  // namespace

std::optional<Fst> Determinize(Fst fst, const DeterminizeOptions& options) {
  Connect(fst);
  if (fst.empty()) return fst;
  SortArcs(fst, Side::kInput);
  return Determinizer(fst, options).Run();
}

}  // namespace doppio::wfst
