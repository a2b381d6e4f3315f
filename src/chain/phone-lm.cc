#include "chain/phone-lm.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

#include "base/error.h"

namespace doppio::chain {
namespace {

int64_t TotalCount(const std::map<int32_t, int64_t>& counts) {
  int64_t total = 0;
  for (const auto& [phone, count] : counts) total += count;
  return total;
}

// sum of count * ln(count / total)
double LogLikelihood(const std::map<int32_t, int64_t>& counts) {
  const auto total = static_cast<double>(TotalCount(counts));
  double sum = 0;
  for (const auto& [phone, count] : counts) sum += count * std::log(count / total);
  return sum;
}

}  // namespace

PhoneLmEstimator::PhoneLmEstimator(const PhoneLmOptions& options) : options_(options) {
  if (options.no_prune_ngram_order > options.ngram_order) {
    Fail(ErrorKind::kBadSetting, "`no_prune_ngram_order`={} is above `ngram_order`={}", options.no_prune_ngram_order,
         options.ngram_order);
  }
}

int32_t PhoneLmEstimator::FindOrAdd(const History& history) {
  const auto [place, added] = state_of_history_.try_emplace(history, static_cast<int32_t>(states_.size()));
  const int32_t state = place->second;
  if (!added) return state;
  states_.push_back({.history = history});
  if (std::ssize(history) >= options_.no_prune_ngram_order) {
    const int32_t parent = FindOrAdd(History(history.begin() + 1, history.end()));
    states_[state].parent = parent;
  }
  return state;
}

void PhoneLmEstimator::SetLive(int32_t state, bool live) {
  const int32_t change = live ? 1 : -1;
  num_live_ += change;
  for (int32_t s = states_[state].parent; s != kNoState; s = states_[s].parent) states_[s].live_below += change;
}

void PhoneLmEstimator::AddSentence(std::span<const int32_t> phones) {
  History history{0};
  const auto count = [&](int32_t phone) {
    const int32_t state = FindOrAdd(history);
    if (states_[state].counts.empty()) SetLive(state, true);
    ++states_[state].counts[phone];
  };
  for (const int32_t phone : phones) {
    if (phone <= 0) Fail("found phone {}, but phones are numbered from 1", phone);
    count(phone);
    history.push_back(phone);
    if (std::ssize(history) >= options_.ngram_order) history.erase(history.begin());
  }
  count(0);
}

// A history must stay while a longer one ends in it, or is reached from it by one more phone.
bool PhoneLmEstimator::IsRemovable(int32_t state) const {
  const State& candidate = states_[state];
  if (candidate.parent == kNoState || candidate.counts.empty() || candidate.live_below > 0) return false;
  History longer = candidate.history;
  longer.push_back(0);
  for (const auto& [phone, count] : candidate.counts) {
    longer.back() = phone;
    const auto found = state_of_history_.find(longer);
    if (found == state_of_history_.end()) continue;
    if (!states_[found->second].counts.empty() || states_[found->second].live_below > 0) return false;
  }
  return true;
}

// The loss of log-likelihood. Moving into an empty parent is free, and the rarest history does so first.
double PhoneLmEstimator::RemovalCost(int32_t state) const {
  const Counts& own = states_[state].counts;
  const Counts& parent = states_[states_[state].parent].counts;
  if (parent.empty()) return 1e-15 * static_cast<double>(TotalCount(own));
  Counts joined = parent;
  for (const auto& [phone, count] : own) joined[phone] += count;
  const double loss = LogLikelihood(own) + LogLikelihood(parent) - LogLikelihood(joined);
  return loss < 1e-9 ? 0 : loss;  // Rounding must not order the histories that predict what their parents do.
}

void PhoneLmEstimator::Remove(int32_t state) {
  const int32_t parent = states_[state].parent;
  if (states_[parent].counts.empty()) SetLive(parent, true);
  for (const auto& [phone, count] : states_[state].counts) states_[parent].counts[phone] += count;
  states_[state].counts.clear();
  SetLive(state, false);
}

// Greedy, with costs that are only refreshed when they come up. Among equals, the history seen last goes first.
void PhoneLmEstimator::PruneTo(int64_t target) {
  std::priority_queue<std::pair<float, int32_t>> queue;  // Minus the cost, and the state.
  while (num_live_ > target) {
    if (queue.empty()) {
      for (int32_t s = 0; s < std::ssize(states_); ++s) {
        if (IsRemovable(s)) queue.emplace(-RemovalCost(s), s);
      }
      if (queue.empty()) return;
    }
    const auto [queued_gain, state] = queue.top();
    queue.pop();
    const auto cost = static_cast<float>(RemovalCost(state));
    if (std::abs(cost + queued_gain) > 1e-3F * (cost - queued_gain)) {
      queue.emplace(-cost, state);
    } else if (IsRemovable(state)) {
      Remove(state);
    }
  }
}

int32_t PhoneLmEstimator::LongestLiveSuffix(History history) const {
  for (; !history.empty(); history.erase(history.begin())) {
    const auto found = state_of_history_.find(history);
    if (found != state_of_history_.end() && !states_[found->second].counts.empty()) return found->second;
  }
  Fail("the phone language model has lost a history; please report this");
}

PhoneLm PhoneLmEstimator::Estimate() && {
  if (states_.empty()) FailNothingDone("there are no phone sequences to estimate a language model from");
  const auto is_basic = [&](const State& s) { return std::ssize(s.history) == options_.no_prune_ngram_order - 1; };
  const int64_t target = std::count_if(states_.begin(), states_.end(), is_basic) + options_.num_extra_lm_states;
  const int64_t initial = num_live_;
  constexpr int kStages = 4;
  for (int stage = 1; stage <= kStages; ++stage) PruneTo(initial + (target - initial) * stage / kStages);

  PhoneLm lm;
  std::vector<int32_t> fst_state(states_.size(), kNoState);
  for (size_t s = 0; s < states_.size(); ++s) {
    if (!states_[s].counts.empty()) fst_state[s] = lm.fst.AddState();
  }
  lm.fst.start = fst_state[LongestLiveSuffix({0})];
  double log_likelihood = 0;
  double num_events = 0;
  for (size_t s = 0; s < states_.size(); ++s) {
    const auto total = static_cast<double>(TotalCount(states_[s].counts));
    log_likelihood += LogLikelihood(states_[s].counts);
    num_events += total;
    for (const auto& [phone, count] : states_[s].counts) {
      const auto cost = static_cast<float>(std::log(total / count));
      if (phone == 0) {
        lm.fst.states[fst_state[s]].final = cost;
        continue;
      }
      History longer = states_[s].history;
      longer.push_back(phone);
      lm.fst.AddArc(fst_state[s], {phone, phone, cost, fst_state[LongestLiveSuffix(std::move(longer))]});
    }
  }
  lm.perplexity = std::exp(-log_likelihood / num_events);
  return lm;
}

}  // namespace doppio::chain
