#include "hmm/transition-training.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/error.h"

namespace doppio::hmm {
namespace {

double Sum(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

void NormalizeAndFloor(std::vector<double>& values, double floor) {
  const double total = Sum(values);
  for (double& value : values) value = std::max(value / total, floor);
}

}  // namespace

void UpdateTransitions(TransitionModel& model, std::span<const double> counts, const TransitionUpdateOptions& options) {
  std::map<int32_t, std::vector<int32_t>> groups;  // Of states that are estimated together.
  for (int32_t state = 0; state < std::ssize(model.states()); ++state) {
    const auto [phone, hmm_state, forward_pdf, self_loop_pdf] = model.states()[state];
    groups[options.share_for_pdfs ? forward_pdf : state].push_back(state);
    // As in Kaldi, a state with two pdfs is in two groups, and the higher pdf has the last word.
    if (options.share_for_pdfs && self_loop_pdf != forward_pdf) groups[self_loop_pdf].push_back(state);
  }
  const auto ways_out = [&](int32_t index) {
    const TransitionState& state = model.states()[index];
    return std::ssize(model.topology().HmmOf(state.phone)[state.hmm_state].transitions);
  };
  Vector log_probs = model.log_probs();
  for (const auto& [key, states] : groups) {
    std::vector<double> shares(ways_out(states[0]));
    for (const int32_t state : states) {
      if (ways_out(state) != std::ssize(shares)) {
        Fail(ErrorKind::kBadSetting, "`share_for_pdfs`: the states with pdf {} differ in their number of transitions",
             key);
      }
      for (int32_t k = 0; k < std::ssize(shares); ++k) shares[k] += counts[model.TransitionId(state, k)];
    }
    if (Sum(shares) < options.min_count || Sum(shares) == 0) continue;
    for (int round = 0; round < 3; ++round) NormalizeAndFloor(shares, options.floor);
    for (const int32_t state : states) {
      for (int32_t k = 0; k < std::ssize(shares); ++k) {
        log_probs[model.TransitionId(state, k)] = static_cast<float>(std::log(shares[k]));
      }
    }
  }
  model.SetLogProbs(std::move(log_probs));
}

Vector EstimatePriors(const TransitionModel& model, std::span<const double> counts, float floor) {
  std::vector<double> priors(model.NumPdfs());
  for (int32_t id = 1; id <= model.NumTransitionIds(); ++id) priors[model.Pdf(id)] += counts[id];
  if (Sum(priors) == 0) Fail("the alignments have no frames");
  NormalizeAndFloor(priors, floor);
  NormalizeAndFloor(priors, 0);
  return {priors.begin(), priors.end()};
}

}  // namespace doppio::hmm
