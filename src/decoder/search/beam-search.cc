#include "decoder/search/beam-search.h"

#include <algorithm>

#include "base/error.h"

namespace doppio {

void BeamSearch::Start(const decoder::SearchGraph& graph) {
  graph_ = &graph;
  token_of_state_.resize(std::max(token_of_state_.size(), graph.ranges.size()));
  frames_.assign(1, {});
  num_links_ = num_tokens_ = 0;
  prune_at_ = options_.links_between_prunings;
  Reserve(1);
  tokens_[num_tokens_++] = {graph.start, 0};
  token_of_state_[graph.start] = 0;
  FollowEpsilons(options_.beam);
}

void BeamSearch::Advance(decoder::Scorer& scorer) {
  for (Matrix scores = scorer.Next(); !scores.empty(); scores = scorer.Next()) Advance(scores);
}

void BeamSearch::Advance(const Matrix& scores) {
  for (int32_t t = 0; t < scores.rows(); ++t) Advance(scores.Row(t));
}

void BeamSearch::Advance(std::span<const float> frame) {
  if (std::ssize(frame) < graph_->columns) {
    Fail("the graph needs scores for {} pdfs, but there are only {}", graph_->columns, frame.size());
  }
  int bad = 0;
#pragma omp simd reduction(| : bad)
  for (size_t i = 0; i < frame.size(); ++i) bad |= frame[i] < kInfiniteCost ? 0 : 1;  // NOLINT(modernize-loop-convert)
  if (bad != 0) Fail("the scores of frame {} hold NaN or an infinite value", NumFrames());
  if (num_links_ > prune_at_) Prune();

  const uint32_t begin = frames_.back().first_token;
  const uint32_t end = num_tokens_;
  if (begin == end) return frames_.push_back({end, num_links_, num_links_, 0});
  const Cutoff cutoff = ChooseCutoff();
  frames_.push_back({end, num_links_, num_links_, tokens_[cutoff.best_token].cost});
  FollowEpsilons(ExtendEmitting(frame.data(), cutoff, begin, end));
}

BeamSearch::Cutoff BeamSearch::ChooseCutoff() {
  const uint32_t begin = frames_.back().first_token;
  costs_.resize(num_tokens_ - begin);
  float best = kInfiniteCost;
  uint32_t best_token = begin;
  for (uint32_t i = begin; i < num_tokens_; ++i) {
    costs_[i - begin] = tokens_[i].cost;
    if (tokens_[i].cost < best) best = tokens_[best_token = i].cost;
  }
  const float limit = best + options_.beam;
  const auto inside = std::count_if(costs_.begin(), costs_.end(), [limit](float cost) { return cost <= limit; });
  const int32_t rank =
      inside > options_.max_active ? options_.max_active : std::min(options_.min_active, options_.max_active);
  if (inside <= options_.max_active && inside > rank) return {best_token, limit, options_.beam};
  if (rank >= std::ssize(costs_)) return {best_token, kInfiniteCost, kInfiniteCost};
  std::nth_element(costs_.begin(), costs_.begin() + rank, costs_.end());
  return {best_token, costs_[rank], costs_[rank] - best + options_.beam_delta};
}

inline void BeamSearch::Reserve(size_t more) {
  if (num_tokens_ + more > tokens_.size()) [[unlikely]] {
    if (num_tokens_ + more > std::numeric_limits<int32_t>::max()) Fail("the search is too large; narrow the beams");
    tokens_.resize(3 * (num_tokens_ + more) / 2);
  }
  if (num_links_ + more > links_.size()) [[unlikely]] {
    links_.resize(3 * (num_links_ + more) / 2);
  }
}

// Records a path into a state of the newest frame, and says whether it is the best so far. A link that is already
// worse than the state's best by more than the lattice beam can never be in the lattice.
inline bool BeamSearch::Arrive(Link link, int32_t state, float cost, uint32_t first_token) {
  link.to = token_of_state_[state];
  bool best = true;
  if (link.to - first_token < num_tokens_ - first_token && tokens_[link.to].state == state) {
    float& known = tokens_[link.to].cost;
    if (cost - known > options_.lattice_beam) return false;
    best = cost < known;
    known = std::min(known, cost);
  } else {
    link.to = token_of_state_[state] = num_tokens_++;
    tokens_[link.to] = {state, cost};
  }
  links_[num_links_++] = link;
  return best;
}

// Returns the cutoff for the new tokens, which tightens as better ones turn up.
float BeamSearch::ExtendEmitting(const float* scores, const Cutoff& cutoff, uint32_t begin, uint32_t end) {
  const decoder::SearchGraph::Ranges* ranges = graph_->ranges.data();
  const decoder::SearchGraph::Arc* arcs = graph_->arcs.data();
  const float offset = frames_.back().offset;
  const float beam = cutoff.beam;

  float next_cutoff = kInfiniteCost;
  const decoder::SearchGraph::Ranges* best = ranges + tokens_[cutoff.best_token].state;
  for (uint32_t a = best[0].first_emitting; a < best[1].first_epsilon; ++a) {
    next_cutoff = std::min(next_cutoff, arcs[a].cost - scores[arcs[a].column] + beam);
  }
  for (uint32_t from = begin; from < end; ++from) {
    constexpr uint32_t kLookAhead = 4;
    if (from + kLookAhead < end) __builtin_prefetch(arcs + ranges[tokens_[from + kLookAhead].state].first_emitting);
    const Token token = tokens_[from];
    if (token.cost > cutoff.cost) continue;
    const float base = token.cost - offset;
    const uint32_t first = ranges[token.state].first_emitting;
    const uint32_t last = ranges[token.state + 1].first_epsilon;
    Reserve(last - first);
    for (uint32_t a = first; a < last; ++a) {
      const float acoustic_cost = -scores[arcs[a].column];
      const float cost = base + (arcs[a].cost + acoustic_cost);
      if (cost > next_cutoff || cost == kInfiniteCost) continue;
      next_cutoff = std::min(next_cutoff, cost + beam);
      Arrive({from, 0, a, acoustic_cost}, arcs[a].next, cost, end);
    }
  }
  return next_cutoff;
}

// A token that improves is extended again, so an epsilon link may be recorded twice.
void BeamSearch::FollowEpsilons(float cutoff) {
  const decoder::SearchGraph::Ranges* ranges = graph_->ranges.data();
  const auto has_epsilons = [&](int32_t state) { return ranges[state].first_epsilon != ranges[state].first_emitting; };
  const uint32_t begin = frames_.back().first_token;
  frames_.back().first_epsilon_link = num_links_;
  pending_.clear();
  for (uint32_t i = begin; i < num_tokens_; ++i) {
    if (tokens_[i].cost <= cutoff && has_epsilons(tokens_[i].state)) pending_.push_back(i);
  }
  for (size_t i = 0; i < pending_.size(); ++i) {
    const uint32_t from = pending_[i];
    const Token token = tokens_[from];
    const auto [first, last] = ranges[token.state];
    Reserve(last - first);
    for (uint32_t a = first; a < last; ++a) {
      const decoder::SearchGraph::Arc& arc = graph_->arcs[a];
      const float cost = token.cost + arc.cost;
      if (cost > cutoff || cost == kInfiniteCost) continue;
      if (Arrive({from, 0, a, 0}, arc.next, cost, begin) && has_epsilons(arc.next)) {
        pending_.push_back(token_of_state_[arc.next]);
      }
    }
  }
}

bool BeamSearch::ReachedFinalState() const {
  return std::any_of(tokens_.begin() + frames_.back().first_token, tokens_.begin() + num_tokens_,
                     [&](Token token) { return graph_->final_costs[token.state] != kInfiniteCost; });
}

}  // namespace doppio
