#include "decoder/graph/look-ahead.h"

#include <algorithm>
#include <cmath>

namespace doppio::decoder {
namespace {

constexpr uint64_t kEndBit = uint64_t{1} << 62;
constexpr uint64_t kKnownBit = uint64_t{1} << 63;  // No word has it.

std::unordered_map<int32_t, uint64_t> BitsOfInputLabels(const wfst::ArcSource& graph) {
  constexpr size_t kWordBits = 62;
  std::unordered_map<int32_t, uint64_t> bits;
  std::vector<Arc> arcs;
  for (int32_t state = 0; state < graph.NumStates(); ++state) {
    ReadState(graph, state, arcs);
    for (const Arc& arc : arcs) bits.try_emplace(arc.ilabel, uint64_t{1} << bits.size() % kWordBits);
  }
  return bits;
}

// Rounding can lose a sum below this. Any finite cost is valid, since it is taken back.
constexpr double kLeastSum = 1e-15;

constexpr size_t kFewestWordsToKeepCosts = 1024;

float CostOfSum(double sum) { return sum > 0 ? -std::log(static_cast<float>(sum)) : kInfiniteCost; }

}  // namespace

LookAhead::LookAhead(const wfst::ArcSource& left, const wfst::ArcSource& right)
    : left_(left), reach_(left.reach), exact_(!reach_.sets.empty()), bits_(exact_ ? 0 : left.NumStates()) {
  if (!exact_) bit_of_label_ = BitsOfInputLabels(right);
}

float LookAhead::Cost(int32_t state, const WordState& words) {
  if (!exact_) return HasAnyOf(words, BitsOf(state, 0)) ? 0 : kInfiniteCost;
  const int32_t set = reach_.set_of_state[state];
  if (words.labels().size() < std::max(reach_.sets.size() / 8, kFewestWordsToKeepCosts)) return CostOfSet(set, words);
  auto known =
      std::find_if(known_costs_.begin(), known_costs_.end(), [&](const auto& each) { return each.first == &words; });
  if (known == known_costs_.end()) {
    known = known_costs_.emplace(known, &words, std::vector<float>(reach_.sets.size(), std::nanf("")));
    bytes_kept_ += reach_.sets.size() * sizeof(float);
  }
  float& cost = known->second[set];
  if (std::isnan(cost)) cost = CostOfSet(set, words);
  return cost;
}

float LookAhead::CostOfSet(int32_t number, const WordState& words) const {
  const wfst::ReachTable::Set set = reach_.sets[number];
  double sum = set.final ? words.final_probability() : 0;
  size_t end = 0;
  for (const wfst::LabelInterval interval : std::span(reach_.intervals).subspan(set.first, set.count)) {
    const size_t begin = words.Find(interval.begin, end);
    if (begin == words.labels().size()) break;
    end = words.labels()[begin] < interval.end ? words.Find(interval.end, begin) : begin;
    if (end > begin) sum += std::max(words.Sum(begin, end), kLeastSum);
  }
  return CostOfSum(sum);
}

void LookAhead::CostsAfter(int32_t state, std::span<const Arc> arcs, const WordState& words,
                           std::vector<float>& costs) {
  constexpr size_t kFewestArcsOfFan = 16;
  constexpr size_t kMostWordsPerArc = 16;
  costs.resize(arcs.size());
  if (!exact_ || arcs.size() < kFewestArcsOfFan || words.labels().size() > kMostWordsPerArc * arcs.size()) {
    for (size_t a = 0; a < arcs.size(); ++a) costs[a] = NeedsCost(state, arcs[a]) ? Cost(arcs[a].next, words) : 0;
    return;
  }
  const auto& [fan, places] = FanOf(state, arcs);
  sums_.assign(fan->sets.size(), 0);
  if (const double ending = words.final_probability(); ending > 0) {
    for (size_t i = 0; i < sums_.size(); ++i) sums_[i] = reach_.sets[fan->sets[i]].final ? ending : 0;
  }
  size_t after = 0;
  for (size_t w = 0; w < words.labels().size(); ++w) {
    after = FirstNotBelow(fan->cuts, words.labels()[w] + 1, after);
    if (after == fan->cuts.size()) break;
    if (after == 0) continue;
    const double probability = std::max(words.Sum(w, w + 1), kLeastSum);
    for (int32_t m = fan->first_member[after - 1]; m < fan->first_member[after]; ++m)
      sums_[fan->members[m]] += probability;
  }
  for (size_t a = 0; a < arcs.size(); ++a) costs[a] = places[a] >= 0 ? CostOfSum(sums_[places[a]]) : 0;
}

const LookAhead::FanOfState& LookAhead::FanOf(int32_t state, std::span<const Arc> arcs) {
  FanOfState& found = fan_of_state_[state];
  if (found.fan != nullptr) return found;
  std::vector<int32_t> sets;
  for (const Arc& arc : arcs) {
    if (NeedsCost(state, arc)) sets.push_back(reach_.set_of_state[arc.next]);
  }
  std::sort(sets.begin(), sets.end());
  sets.erase(std::unique(sets.begin(), sets.end()), sets.end());
  const auto [place, added] = fans_.try_emplace(sets);
  Fan& fan = place->second;
  if (added) fan = MakeFan(sets);
  found.fan = &fan;
  for (const Arc& arc : arcs) {
    const auto at = std::lower_bound(sets.begin(), sets.end(), reach_.set_of_state[arc.next]);
    found.places.push_back(NeedsCost(state, arc) ? static_cast<int32_t>(at - sets.begin()) : -1);
  }
  bytes_kept_ += 2 * sizeof(int32_t) * (arcs.size() + (added ? sets.size() + fan.cuts.size() + fan.members.size() : 0));
  return found;
}

LookAhead::Fan LookAhead::MakeFan(std::vector<int32_t> sets) const {
  Fan fan{std::move(sets)};
  const auto intervals_of = [&](int32_t set) {
    return std::span(reach_.intervals).subspan(reach_.sets[set].first, reach_.sets[set].count);
  };
  for (const int32_t set : fan.sets) {
    for (const auto [begin, end] : intervals_of(set)) fan.cuts.insert(fan.cuts.end(), {begin, end});
  }
  std::sort(fan.cuts.begin(), fan.cuts.end());
  fan.cuts.erase(std::unique(fan.cuts.begin(), fan.cuts.end()), fan.cuts.end());
  std::vector<std::vector<int32_t>> members(fan.cuts.size());
  for (int32_t i = 0; i < std::ssize(fan.sets); ++i) {
    for (const auto [begin, end] : intervals_of(fan.sets[i])) {
      for (auto cut = std::lower_bound(fan.cuts.begin(), fan.cuts.end(), begin); *cut < end; ++cut)
        members[cut - fan.cuts.begin()].push_back(i);
    }
  }
  for (const std::vector<int32_t>& list : members) {
    fan.first_member.push_back(static_cast<int32_t>(fan.members.size()));
    fan.members.insert(fan.members.end(), list.begin(), list.end());
  }
  return fan;
}

void LookAhead::Forget() {
  fan_of_state_.clear();
  fans_.clear();
  known_costs_.clear();
  bytes_kept_ = 0;
}

uint64_t LookAhead::BitOf(int32_t label) const {
  const auto found = bit_of_label_.find(label);
  return found == bit_of_label_.end() ? 0 : found->second;
}

bool LookAhead::HasAnyOf(const WordState& words, uint64_t bits) const {
  if ((bits & kEndBit) != 0 && words.final_cost() != kInfiniteCost) return true;
  return std::any_of(words.labels().begin(), words.labels().end(),
                     [&](int32_t label) { return (BitOf(label) & bits) != 0; });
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
