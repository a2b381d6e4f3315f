#include "wfst/lattice-determinize.h"

#include <algorithm>
#include <functional>
#include <queue>

#include "wfst/numbering.h"
#include "wfst/structure.h"

namespace doppio::wfst {
namespace {

// An input state, with the cost and the frames that are still owed on the way to it.
struct OwedState {
  int32_t state = 0;
  CompactLatticeWeight owed;
};
using OwedStates = std::vector<OwedState>;

CompactLatticeWeight Normalize(OwedStates& subset) {
  std::vector<CompactLatticeWeight*> weights;
  weights.reserve(subset.size());
  for (OwedState& element : subset) weights.push_back(&element.owed);
  return PullOutCommonWeight(weights);
}

// The subset construction, best first. The cost from each input state to the end is known exactly, so arcs are made in
// order of the best complete path through them, and the work can stop at any beam.
class LatticeDeterminizer {
 public:
  LatticeDeterminizer(const Lattice& input, const LatticeDeterminizeOptions& options)
      : input_(input), options_(options), to_end_(input.states.size()), trails_(input.states.size()) {
    for (int32_t s = input.NumStates() - 1; s >= 0; --s) {
      to_end_[s] = input.states[s].final.Total();
      for (const auto& arc : input.states[s].arcs)
        to_end_[s] = std::min(to_end_[s], Cost(arc.weight) + to_end_[arc.next]);
    }
  }

  DeterminizedLattice Run() {
    constexpr double kRounding = 1e-3;
    const double best = to_end_[input_.start];
    if (best == kInfiniteCost) return {{}, options_.beam};
    cutoff_ = best + options_.beam + kRounding;
    result_.start = StateOf(Close({{input_.start, {}}}), 0);
    float beam = options_.beam;
    while (!queue_.empty()) {
      const auto [cost, number] = queue_.top();
      queue_.pop();
      const size_t bytes = subsets_.bytes() + seeds_.bytes() + arc_bytes_;
      if (options_.max_bytes > 0 && bytes > static_cast<size_t>(options_.max_bytes) && cost > best + 10 * kRounding) {
        beam = static_cast<float>(cost - best);
        break;
      }
      AddArc(std::move(tasks_[number]));
    }
    Connect(result_);
    TopSort(result_);
    return {std::move(result_), beam};
  }

 private:
  // An arc that is yet to be made, with the input states just after its label.
  struct Task {
    int32_t from;
    int32_t label;
    OwedStates seed;
  };
  // The best way to an input state within one closure.
  struct Trail {
    LatticeWeight cost = LatticeWeight::Zero();
    int32_t previous = kNoState;  // kNoState for a member of the seed,
    int32_t step = 0;             // and then this is its index there; else it is the arc's transition-id.
  };

  static double Cost(LatticeWeight weight) { return double{weight.graph} + weight.acoustic; }

  int32_t Number(const OwedStates& subset, SequenceNumbering& numbering) {
    key_.clear();
    for (const auto& [state, owed] : subset) {
      key_.push_back(state);
      owed.AppendKey(key_, options_.delta);
    }
    return numbering.Add(key_);
  }

  std::vector<int32_t> FramesTo(int32_t state, const OwedStates& seed) {
    key_.clear();
    for (; trails_[state].previous != kNoState; state = trails_[state].previous) {
      if (trails_[state].step != kEpsilon) key_.push_back(trails_[state].step);
    }
    std::vector<int32_t> frames = seed[trails_[state].step].owed.alignment;
    frames.insert(frames.end(), key_.rbegin(), key_.rend());
    return frames;
  }

  // Follows the arcs without an output, and returns the states reached that have other arcs or are final.
  OwedStates Close(const OwedStates& seed) {
    const auto offer = [&](int32_t state, const Trail& trail) {
      if (!trail.cost.BetterThan(trails_[state].cost) || trail.cost.Total() == kInfiniteCost) return;
      if (trails_[state].cost.graph == kInfiniteCost) open_.push(state);
      trails_[state] = trail;
    };
    for (int32_t i = 0; i < std::ssize(seed); ++i) offer(seed[i].state, {seed[i].owed.cost, kNoState, i});
    OwedStates subset;
    while (!open_.empty()) {  // In topological order, so each state is settled when its turn comes.
      const int32_t s = open_.top();
      open_.pop();
      closed_.push_back(s);
      bool needed = input_.states[s].is_final();
      for (const auto& arc : input_.states[s].arcs) {
        needed |= arc.olabel != kEpsilon;
        if (arc.olabel == kEpsilon) offer(arc.next, {trails_[s].cost + arc.weight, s, arc.ilabel});
      }
      if (needed) subset.push_back({s, {trails_[s].cost, FramesTo(s, seed)}});
    }
    for (const int32_t s : closed_) trails_[s] = {};
    closed_.clear();
    return subset;
  }

  int32_t StateOf(const OwedStates& subset, double from_start) {
    const int32_t state = Number(subset, subsets_);
    if (state < result_.NumStates()) return state;
    result_.AddState();
    from_start_.push_back(from_start);
    SetFinal(state, subset);
    QueueArcs(state, subset);
    return state;
  }

  void SetFinal(int32_t state, const OwedStates& subset) {
    CompactLatticeWeight& final = result_.states[state].final;
    for (const auto& [s, owed] : subset) {
      const LatticeWeight cost = owed.cost + input_.states[s].final;
      if (cost.BetterThan(final.cost) && from_start_[state] + Cost(cost) <= cutoff_) final = {cost, owed.alignment};
    }
  }

  void QueueArcs(int32_t state, const OwedStates& subset) {
    std::vector<std::pair<const Lattice::Arc*, const OwedState*>> steps;
    for (const OwedState& element : subset) {
      for (const auto& arc : input_.states[element.state].arcs) {
        if (arc.olabel != kEpsilon) steps.emplace_back(&arc, &element);
      }
    }
    std::stable_sort(steps.begin(), steps.end(), [](const auto& a, const auto& b) {
      return std::pair(a.first->olabel, a.first->next) < std::pair(b.first->olabel, b.first->next);
    });
    for (size_t begin = 0, end = 0; begin < steps.size(); begin = end) {
      Task task{state, steps[begin].first->olabel, {}};
      double best = kInfiniteCost;
      for (; end < steps.size() && steps[end].first->olabel == task.label; ++end) {
        const auto [arc, element] = steps[end];
        best = std::min(best, from_start_[state] + Cost(element->owed.cost + arc->weight) + to_end_[arc->next]);
      }
      if (best > cutoff_ || best == kInfiniteCost) continue;
      for (size_t i = begin; i < end; ++i) AddToSeed(task.seed, *steps[i].second, *steps[i].first);
      queue_.emplace(best, tasks_.size());
      tasks_.push_back(std::move(task));
    }
  }

  static void AddToSeed(OwedStates& seed, const OwedState& from, const Lattice::Arc& arc) {
    const LatticeWeight cost = from.owed.cost + arc.weight;
    if (cost.Total() == kInfiniteCost) return;
    if (!seed.empty() && seed.back().state == arc.next) {
      if (!cost.BetterThan(seed.back().owed.cost)) return;
      seed.pop_back();
    }
    seed.push_back({arc.next, {cost, from.owed.alignment}});
    if (arc.ilabel != kEpsilon) seed.back().owed.alignment.push_back(arc.ilabel);
  }

  // The same seed turns up after many states, and is closed only once.
  void AddArc(Task task) {
    CompactLatticeWeight weight = Normalize(task.seed);
    const int32_t number = Number(task.seed, seeds_);
    if (number == std::ssize(after_seed_)) {
      OwedStates subset = Close(task.seed);
      CompactLatticeWeight rest = Normalize(subset);
      const int32_t next = StateOf(subset, from_start_[task.from] + Cost(weight.cost) + Cost(rest.cost));
      after_seed_.emplace_back(std::move(rest), next);
    }
    const auto& [rest, next] = after_seed_[number];
    weight.Append(rest);
    arc_bytes_ += sizeof(CompactLattice::Arc) + sizeof(int32_t) * weight.alignment.size();
    result_.AddArc(task.from, {task.label, task.label, std::move(weight), next});
  }

  template <typename T>
  using MinHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;

  const Lattice& input_;
  const LatticeDeterminizeOptions& options_;
  std::vector<double> to_end_;  // For each input state.
  double cutoff_ = 0;

  CompactLattice result_;
  SequenceNumbering subsets_;       // Its states.
  std::vector<double> from_start_;  // For each of them.
  SequenceNumbering seeds_;
  std::vector<std::pair<CompactLatticeWeight, int32_t>> after_seed_;  // The rest of the arc, and where it leads.
  size_t arc_bytes_ = 0;
  std::vector<Task> tasks_;
  MinHeap<std::pair<double, size_t>> queue_;

  std::vector<Trail> trails_;
  MinHeap<int32_t> open_;
  std::vector<int32_t> closed_;
  std::vector<int32_t> key_;
};

}  // namespace

DeterminizedLattice DeterminizeLattice(Lattice lattice, const LatticeDeterminizeOptions& options) {
  PrepareForSearch(lattice);
  if (lattice.empty()) return {{}, options.beam};
  return LatticeDeterminizer(lattice, options).Run();
}

}  // namespace doppio::wfst
