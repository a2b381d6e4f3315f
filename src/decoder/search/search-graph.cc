#include "decoder/search/search-graph.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "base/error.h"
#include "base/zeroed-array.h"
#include "wfst/structure.h"

namespace doppio::decoder {
namespace {

// For a mutex that is nearly always held for less time than a thread needs to fall asleep.
std::unique_lock<std::mutex> LockSoon(std::mutex& mutex) {
  constexpr int kTries = 200;
  for (int i = 0; i < kTries; ++i) {
    if (mutex.try_lock()) return {mutex, std::adopt_lock};
  }
  return std::unique_lock(mutex);
}

}  // namespace

struct SearchGraph::Keys {
  ZeroedArray<StateSource::Key> of_state;
};

class SearchGraph::Cache {
 public:
  explicit Cache(size_t capacity) : states(capacity), final_costs(capacity) {}

  // Publishes the state. In a whole graph, the keys are the numbers.
  void Store(int32_t state, float final_cost, std::span<const StateSource::Arc> arcs,
             std::span<const int32_t> column_of_label) {
    Arc* const first = Allocate(arcs.size());
    Arc* next = first;
    for (const bool emitting : {false, true}) {
      states[state].epsilons = next - first;
      for (const StateSource::Arc& arc : arcs) {
        if ((arc.input != kEpsilon) != emitting) continue;
        if (arc.input >= std::ssize(column_of_label)) {
          Fail("the graph was made for another model: it has transition-id {}, and this model has only {}", arc.input,
               column_of_label.size() - 1);
        }
        *next++ = {keys != nullptr ? arc.next : ~arc.next, emitting ? column_of_label[arc.input] : 0, arc.cost,
                   arc.input, arc.output};
      }
    }
    states[state].count = arcs.size();
    final_costs[state] = final_cost;
    __atomic_store_n(&states[state].arcs, first, __ATOMIC_RELEASE);
  }

  int32_t Number(StateSource::Key key) {
    if (4 * count_ >= 3 * slots_.size()) Rehash();
    Slot& slot = SlotOf(key);
    if (slot.tag != 0) return slot.state;
    if (count_ == states.size())
      Fail(ErrorKind::kOutOfMemory, "the search reaches too many states of the graph at once; narrow the beam");
    keys->of_state[count_] = key;
    slot = {TagOf(key), static_cast<int32_t>(count_++)};
    return slot.state;
  }

  void Prefetch(StateSource::Key key) const { __builtin_prefetch(slots_.data() + Hash(key)); }

  // It counts the next growth of the table when that is near, so that the cache is renewed instead.
  size_t Bytes() const {
    const size_t tables = 3 * count_ >= 2 * slots_.size() ? 2 : 1;
    return arc_bytes_ - (blocks_.empty() ? 0 : blocks_.back().size() - used_) * sizeof(Arc) +
           count_ * (sizeof(State) + sizeof(float) + sizeof(StateSource::Key)) + tables * slots_.size() * sizeof(Slot);
  }

  ZeroedArray<State> states;
  ZeroedArray<float> final_costs;
  std::shared_ptr<Keys> keys;  // Null for a whole graph.
  int32_t start = 0;
  std::atomic<bool> full = false;

 private:
  // The tag is some bits of the key, which spare most comparisons a read of the key itself. It is 0 for a free slot.
  struct Slot {
    uint32_t tag;
    int32_t state;
  };

  // Never null, even for no arcs.
  Arc* Allocate(size_t count) {
    constexpr size_t kLargestBlock = (size_t{4} << 20) / sizeof(Arc);
    if (blocks_.empty() || used_ + count > blocks_.back().size()) {
      blocks_.emplace_back(std::max(count, std::clamp<size_t>(arc_bytes_ / sizeof(Arc), 64, kLargestBlock)));
      arc_bytes_ += blocks_.back().size() * sizeof(Arc);
      used_ = 0;
    }
    used_ += count;
    return blocks_.back().data() + used_ - count;
  }

  static uint64_t Mix(uint64_t key) { return (key ^ (key >> 31)) * 0x9E3779B97F4A7C15; }
  static uint32_t TagOf(StateSource::Key key) { return static_cast<uint32_t>(Mix(key) >> 12) | 1; }
  size_t Hash(StateSource::Key key) const { return Mix(key) >> shift_; }

  Slot& SlotOf(StateSource::Key key) {
    const uint32_t tag = TagOf(key);
    size_t at = Hash(key);
    while (slots_[at].tag != 0 && (slots_[at].tag != tag || keys->of_state[slots_[at].state] != key))
      at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  void Rehash() {
    constexpr size_t kAhead = 8;
    const size_t size = std::max<size_t>(2 * slots_.size(), 1024);
    slots_ = ZeroedArray<Slot>(size);
    shift_ = 64 - std::countr_zero(size);
    for (size_t state = 0; state < count_; ++state) {
      if (state + kAhead < count_) Prefetch(keys->of_state[state + kAhead]);
      SlotOf(keys->of_state[state]) = {TagOf(keys->of_state[state]), static_cast<int32_t>(state)};
    }
  }

  std::vector<ZeroedArray<Arc>> blocks_;
  size_t used_ = 0;  // Of the last block.
  size_t arc_bytes_ = 0;
  size_t count_ = 0;
  ZeroedArray<Slot> slots_;  // Open addressing.
  int shift_ = 63;
};

SearchGraph::SearchGraph(const Fst& fst, std::span<const int32_t> column_of_label)
    : cache_(std::make_shared<Cache>(fst.states.size())) {
  if (fst.empty()) Fail("the graph is empty");
  cache_->start = fst.start;
  std::vector<StateSource::Arc> arcs;
  for (int32_t s = 0; s < fst.NumStates(); ++s) {
    arcs.clear();
    for (const Fst::Arc& arc : fst.states[s].arcs)
      arcs.push_back({arc.ilabel, arc.olabel, arc.weight, static_cast<StateSource::Key>(arc.next)});
    cache_->Store(s, fst.states[s].final, arcs, column_of_label);
    for (size_t a = 0; a < arcs.size(); ++a) columns_ = std::max(columns_, cache_->states[s].arcs[a].column + 1);
  }
  if (wfst::HasInputEpsilonCycle(fst))
    Fail("the graph has a cycle of arcs without input labels, so it cannot be searched");
}

SearchGraph::SearchGraph(std::unique_ptr<StateSource> source, std::span<const int32_t> column_of_label,
                         size_t cache_bytes)
    : column_of_label_(column_of_label.begin(), column_of_label.end()),
      columns_(*std::max_element(column_of_label.begin(), column_of_label.end()) + 1),
      source_(std::move(source)),
      cache_bytes_(cache_bytes) {}

SearchGraph::View SearchGraph::Open() const {
  constexpr size_t kSpareStates = size_t{1} << 22;  // For the frames that are under way when the cache fills.
  const std::lock_guard opening(opening_);
  if (cache_ == nullptr || cache_->full) {
    const std::lock_guard growing(growing_);
    cache_.reset();

    auto cache = std::make_shared<Cache>(kMostShares * cache_bytes_ / sizeof(State) / 2 + kSpareStates);
    cache->keys = std::make_shared<Keys>(Keys{ZeroedArray<StateSource::Key>(cache->states.size())});
    cache->start = cache->Number(source_->Start());
    cache_ = std::move(cache);
  }
  View view;
  view.graph_ = this;
  view.cache_ = cache_;
  view.states_ = cache_->states.data();
  return view;
}

// Threads work side by side, each with a source of its own. If two expand the same state, the first result stands.
void SearchGraph::View::Expand(int32_t state) const {
  thread_local std::vector<StateSource::Arc> arcs;
  thread_local const StateSource* last_used = nullptr;  // Its tables are in this core's cache.
  Cache& cache = *cache_;
  std::vector<std::unique_ptr<StateSource>>& idle = graph_->idle_sources_;
  std::unique_lock lock = LockSoon(graph_->growing_);
  if (idle.empty()) idle.push_back(graph_->source_->Clone());
  const auto own =
      std::find_if(idle.begin(), idle.end() - 1, [last = last_used](const auto& each) { return each.get() == last; });
  std::unique_ptr<StateSource> source = std::move(*own);
  idle.erase(own);
  last_used = source.get();
  lock.unlock();
  arcs.clear();
  const float final_cost = source->Expand(cache.keys->of_state[state], arcs);
  lock = LockSoon(graph_->growing_);
  idle.push_back(std::move(source));
  if (cache.states[state].arcs == nullptr) cache.Store(state, final_cost, arcs, graph_->column_of_label_);
  const auto searches = static_cast<size_t>(cache.keys.use_count());  // Each holds the numbering.
  if (cache.Bytes() > graph_->cache_bytes_ * std::clamp<size_t>(searches / kSearchesPerShare, 1, kMostShares))
    cache.full = true;
}

int32_t SearchGraph::View::NumberNext(const Arc& arc) const {
  const std::unique_lock lock = LockSoon(graph_->growing_);
  if (arc.next >= 0) __atomic_store_n(&arc.next, ~int64_t{cache_->Number(arc.next)}, __ATOMIC_RELEASE);
  return static_cast<int32_t>(~arc.next);
}

float SearchGraph::View::FinalCost(int32_t state) const {
  (*this)[state];
  return cache_->final_costs[state];
}

int32_t SearchGraph::View::Start() const { return cache_->start; }

size_t SearchGraph::View::capacity() const { return cache_->states.size(); }

SearchGraph::Numbering SearchGraph::View::numbering() const { return cache_->keys; }

int32_t SearchGraph::View::Renumber(const Keys& earlier, int32_t state) const {
  const std::lock_guard lock(graph_->growing_);
  return cache_->Number(earlier.of_state[state]);
}

}  // namespace doppio::decoder
