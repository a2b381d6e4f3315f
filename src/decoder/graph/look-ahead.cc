#include "decoder/graph/look-ahead.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace doppio::decoder {
namespace {

constexpr uint64_t kEndBit = uint64_t{1} << 62;
constexpr uint64_t kKnownBit = uint64_t{1} << 63;  // No word has it.

uint64_t BitOf(int32_t label) { return uint64_t{1} << (static_cast<uint32_t>(label) * 0x9E3779B1U >> 8) % 62; }

}  // namespace

WordState::WordState(const wfst::ArcSource& graph, int32_t state) {
  final_cost = ReadState(graph, state, arcs);
  const auto by_label = [](const Arc& a, const Arc& b) { return a.ilabel < b.ilabel; };
  if (!std::is_sorted(arcs.begin(), arcs.end(), by_label)) std::stable_sort(arcs.begin(), arcs.end(), by_label);
  const auto first_word =
      std::partition_point(arcs.begin(), arcs.end(), [](const Arc& arc) { return arc.ilabel == kEpsilon; });
  back_offs.assign(arcs.begin(), first_word);
  arcs = std::vector<Arc>(first_word, arcs.end());
  labels.reserve(arcs.size());
  sums.reserve(arcs.size() + 1);
  sums.push_back(0);
  for (const Arc& arc : arcs) {
    labels.push_back(arc.ilabel);
    sums.push_back(sums.back() + std::exp(-std::max(arc.weight, -50.0F)));
    bits |= BitOf(arc.ilabel);
  }
  if (final_cost != kInfiniteCost) bits |= kEndBit;
}

size_t WordState::Bytes() const {
  return 2 * sizeof(*this) + arcs.size() * (sizeof(Arc) + sizeof(int32_t) + sizeof(double));
}

LookAhead::LookAhead(const wfst::ArcSource& left) : left_(left), bits_(left.KnowsReach() ? 0 : left.NumStates()) {}

float LookAhead::Cost(int32_t state, const WordState& words) {
  constexpr double kLeastSum =
      1e-15;  // Rounding can lose a smaller one. Any finite cost is valid, since it is taken back.
  if (!left_.KnowsReach()) return (BitsOf(state, 0) & words.bits) != 0 ? 0 : kInfiniteCost;
  const wfst::Reach reach = left_.ReachOf(state);
  bool any = reach.final && words.final_cost != kInfiniteCost;
  double sum = any ? std::exp(-std::max(words.final_cost, -50.0F)) : 0;
  auto from = words.labels.begin();
  for (int32_t i = 0; i < reach.count; ++i) {
    from = std::lower_bound(from, words.labels.end(), reach.intervals[i].begin);
    if (from == words.labels.end()) break;
    if (*from >= reach.intervals[i].end) continue;
    // Labels are seldom repeated, so the end of the interval is no further off than it is wide.
    const auto near = from + std::min<int64_t>(words.labels.end() - from, int64_t{reach.intervals[i].end} - *from);
    auto to = std::lower_bound(from, near, reach.intervals[i].end);
    while (to != words.labels.end() && *to < reach.intervals[i].end) ++to;
    sum += words.sums[to - words.labels.begin()] - words.sums[from - words.labels.begin()];
    any = true;
    from = to;
  }
  return any ? -std::log(static_cast<float>(std::max(sum, kLeastSum))) : kInfiniteCost;
}

bool LookAhead::AreAlike(int32_t state, int32_t other) const {
  if (state == other || !left_.KnowsReach()) return state == other;
  const wfst::Reach a = left_.ReachOf(state);
  const wfst::Reach b = left_.ReachOf(other);
  return a.count == b.count && a.count > 0 &&
         std::memcmp(a.intervals, b.intervals, a.count * sizeof(wfst::LabelInterval)) == 0;
}

// Too many bits only cost time, so a state on a cycle, or a very deep one, gets them all.
uint64_t LookAhead::BitsOf(int32_t state, int depth) {
  constexpr int kDeepest = 500;
  if (bits_[state] != 0) return bits_[state];
  if (depth > kDeepest) return ~uint64_t{0};
  bits_[state] = ~uint64_t{0};
  std::vector<Arc> arcs;
  uint64_t bits = kKnownBit | (ReadState(left_, state, arcs) != kInfiniteCost ? kEndBit : 0);
  for (const Arc& arc : arcs) {
    if (arc.olabel != kEpsilon) {
      bits |= BitOf(arc.olabel);
    } else if (arc.next != state) {
      bits |= BitsOf(arc.next, depth + 1);
    }
    if ((bits | kEndBit) == ~uint64_t{0}) return bits_[state];
  }
  bits_[state] = bits;
  return bits;
}

}  // namespace doppio::decoder
