// A decoding graph laid out for the search. It is either whole, or expands its states on demand into a cache that all
// searches share.
//
// The cache numbers the states as a search enters them, and never moves or changes one, so reading takes no lock. When
// it is full, an empty one takes its place. Each search then renumbers its newest tokens, by the keys that the old
// numbers stood for, and only those keys stay in memory for a search that is idle.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "wfst/fst.h"

namespace doppio::decoder {

// A graph whose states are made when they are asked for, by one thread at a time.
class StateSource {
 public:
  using Key = int64_t;  // Never negative.
  struct Arc {
    int32_t input;
    int32_t output;
    float cost;
    Key next;
  };

  virtual ~StateSource() = default;
  virtual Key Start() const = 0;

  // Appends the state's arcs, and returns its final cost.
  virtual float Expand(Key state, std::vector<Arc>& arcs) = 0;

  // For another thread.
  virtual std::unique_ptr<StateSource> Clone() const = 0;
};

class SearchGraph {
 public:
  // Many searches need more states at once, so the cache has one share of this size for every few.
  static constexpr size_t kCacheBytes = size_t{40} << 20;
  static constexpr size_t kSearchesPerShare = 12;
  static constexpr size_t kMostShares = 4;

  struct Arc {
    // A key, or the complement of a number. Most arcs are never taken, and never need the latter.
    mutable int64_t next;
    int32_t column;  // Of the scores.
    float cost;
    int32_t input;
    int32_t output;
  };
  struct State {
    const Arc* arcs;    // Those without an input label come first. Null until the state is expanded.
    uint32_t epsilons;  // How many those are.
    uint32_t count;
  };
  struct Keys;
  using Numbering = std::shared_ptr<const Keys>;
  class Cache;

  // The graph as a search sees it for one frame.
  class View {
   public:
    const State& operator[](int32_t state) const {
      if (__atomic_load_n(&states_[state].arcs, __ATOMIC_ACQUIRE) == nullptr) [[unlikely]]
        Expand(state);
      return states_[state];
    }
    int32_t Next(const Arc& arc) const {
      const int64_t next = __atomic_load_n(&arc.next, __ATOMIC_ACQUIRE);
      return next < 0 ? static_cast<int32_t>(~next) : NumberNext(arc);
    }
    void PrefetchState(int32_t state) const { __builtin_prefetch(states_ + state); }
    void PrefetchArcs(int32_t state) const {
      __builtin_prefetch(__atomic_load_n(&states_[state].arcs, __ATOMIC_RELAXED));
    }

    float FinalCost(int32_t state) const;
    int32_t Start() const;
    size_t capacity() const;  // All states are below this.

    // While this stays the same, so do the numbers of the states.
    Numbering numbering() const;
    int32_t Renumber(const Keys& earlier, int32_t state) const;

   private:
    friend class SearchGraph;
    void Expand(int32_t state) const;
    int32_t NumberNext(const Arc& arc) const;

    const SearchGraph* graph_ = nullptr;
    std::shared_ptr<Cache> cache_;
    const State* states_ = nullptr;
  };

  // An arc with input label i > 0 is scored by column_of_label[i], such as TransitionModel::pdf_of_id(). An empty
  // graph, a label without a column and a cycle of input epsilons are Errors.
  SearchGraph(const Fst& fst, std::span<const int32_t> column_of_label);
  SearchGraph(std::unique_ptr<StateSource> source, std::span<const int32_t> column_of_label,
              size_t cache_bytes = kCacheBytes);

  View Open() const;

  // How many a row of scores needs.
  int32_t columns() const { return columns_; }

 private:
  std::vector<int32_t> column_of_label_;
  int32_t columns_ = 0;

  std::unique_ptr<const StateSource> source_;  // Null for a whole graph. Its clones do the work.
  mutable std::vector<std::unique_ptr<StateSource>> idle_sources_;
  size_t cache_bytes_ = 0;
  mutable std::mutex growing_;  // Held while a cache grows, and for the idle sources.
  mutable std::mutex opening_;
  mutable std::shared_ptr<Cache> cache_;
};

}  // namespace doppio::decoder
