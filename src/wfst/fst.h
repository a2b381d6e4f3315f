// A weighted transducer as a plain value. This header also compiles as C++17, for the files that include OpenFst.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace doppio {

inline constexpr int32_t kEpsilon = 0;
inline constexpr int32_t kNoState = -1;
inline constexpr float kInfiniteCost = std::numeric_limits<float>::infinity();

// The weight of no path. Weight{} is the weight of the empty path.
template <typename Weight>
Weight ZeroWeight() {
  return Weight::Zero();
}
template <>
inline float ZeroWeight<float>() {
  return kInfiniteCost;
}

// The fields are in the order of OpenFst's files.
template <typename Weight>
struct BasicArc {
  int32_t ilabel = kEpsilon;
  int32_t olabel = kEpsilon;
  Weight weight{};
  int32_t next = kNoState;
};

template <typename W>
struct BasicFst {
  using Weight = W;
  using Arc = BasicArc<Weight>;

  struct State {
    Weight final = ZeroWeight<Weight>();
    std::vector<Arc> arcs;

    bool is_final() const { return !(final == ZeroWeight<Weight>()); }
  };

  int32_t start = kNoState;
  std::vector<State> states;

  bool empty() const { return start == kNoState; }
  int32_t NumStates() const { return static_cast<int32_t>(states.size()); }
  int64_t NumArcs() const {
    size_t count = 0;
    for (const State& state : states) count += state.arcs.size();
    return static_cast<int64_t>(count);
  }

  int32_t AddState() {
    states.emplace_back();
    return NumStates() - 1;
  }
  void AddArc(int32_t from, Arc arc) { states[from].arcs.push_back(static_cast<Arc&&>(arc)); }
};

// Weights are costs: -ln p.
using Fst = BasicFst<float>;
using Arc = Fst::Arc;

// How the costs of alternative paths add: the least of them, or -ln of the sum of their probabilities.
enum class Semiring { kTropical, kLog };

enum class Side { kInput, kOutput };

}  // namespace doppio
