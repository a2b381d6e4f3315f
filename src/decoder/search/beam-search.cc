#include "decoder/search/beam-search.h"

#include <algorithm>

#include "base/error.h"
#include "base/zeroed-array.h"

namespace doppio {

using decoder::SearchGraph;

BeamSearch::View BeamSearch::OpenGraph() {
  // Never cleared: an entry holds if it points at a token of the newest frame that has this state.
  thread_local ZeroedArray<uint32_t> token_of_state;
  View graph = graph_->Open();
  if (token_of_state.size() < graph.capacity()) token_of_state = ZeroedArray<uint32_t>(graph.capacity());
  token_of_state_ = token_of_state.data();
  if (graph.numbering() == numbering_) return graph;
  for (uint32_t i = frames_.back().first_token; i < num_tokens_; ++i)
    tokens_[i].state = graph.Renumber(*numbering_, tokens_[i].state);
  numbering_ = graph.numbering();
  return graph;
}

void BeamSearch::Start(const SearchGraph& graph) {
  graph_ = &graph;
  frames_.assign(1, {});
  num_links_ = num_tokens_ = 0;
  prune_at_ = options_.links_between_prunings;
  const View view = OpenGraph();
  Reserve(1);
  tokens_[num_tokens_++] = {view.Start(), 0, kNoLink};
  token_of_state_[view.Start()] = 0;
  FollowEpsilons(view, options_.beam);
}

void BeamSearch::Advance(decoder::Scorer& scorer) {
  for (Matrix scores = scorer.Next(); !scores.empty(); scores = scorer.Next()) Advance(scores);
}

void BeamSearch::Advance(const Matrix& scores) {
  for (int32_t t = 0; t < scores.rows(); ++t) Advance(scores.Row(t));
}

void BeamSearch::Advance(std::span<const float> frame) {
  if (std::ssize(frame) < graph_->columns()) {
    Fail("the graph needs scores for {} pdfs, but there are only {}", graph_->columns(), frame.size());
  }
  int bad = 0;
#pragma omp simd reduction(| : bad)
  for (size_t i = 0; i < frame.size(); ++i) bad |= frame[i] < kInfiniteCost ? 0 : 1;  // NOLINT(modernize-loop-convert)
  if (bad != 0) Fail("the scores of frame {} hold NaN or an infinite value", NumFrames());
  if (num_links_ > prune_at_) Prune();

  const uint32_t begin = frames_.back().first_token;
  const uint32_t end = num_tokens_;
  if (begin == end) return frames_.push_back({end, num_links_, num_links_, 0});
  const View graph = OpenGraph();
  const Cutoff cutoff = ChooseCutoff();
  frames_.push_back({end, num_links_, num_links_, tokens_[cutoff.best_token].cost});
  FollowEpsilons(graph, ExtendEmitting(graph, frame.data(), cutoff, begin, end));
}

BeamSearch::Cutoff BeamSearch::ChooseCutoff() {
  const uint32_t begin = frames_.back().first_token;
  costs_.resize(num_tokens_ - begin);
  float best = kInfiniteCost;
  uint32_t best_token = begin;
  for (uint32_t i = begin; i < num_tokens_; ++i) {
    costs_[i - begin] = tokens_[i].cost;
    if (tokens_[i].cost >= best) continue;
    best = tokens_[i].cost;
    best_token = i;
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
    if (num_links_ + more >= kNoLink) Fail("the search is too large; narrow the beams");
    links_.resize(3 * (num_links_ + more) / 2);
  }
}

// Records a path into a state of the newest frame, and says whether it is the best so far. A link that is already
// worse than the state's best by more than the lattice beam can never be in the lattice.
inline bool BeamSearch::Arrive(uint32_t from, uint32_t index, const SearchGraph::Arc& arc, int32_t state,
                               float acoustic_cost, float cost, uint32_t first_token) {
  uint32_t to = token_of_state_[state];
  bool best = true;
  if (to - first_token < num_tokens_ - first_token && tokens_[to].state == state) {
    if (cost - tokens_[to].cost > options_.lattice_beam) return false;
    best = cost < tokens_[to].cost;
  } else {
    to = num_tokens_++;
    token_of_state_[state] = to;
  }
  if (best) tokens_[to] = {state, cost, static_cast<uint32_t>(num_links_)};
  links_[num_links_++] = {from, to, index, arc.input, arc.output, arc.cost, acoustic_cost};
  return best;
}

// Returns the cutoff for the new tokens, which tightens as better ones turn up.
float BeamSearch::ExtendEmitting(const View& graph, const float* scores, const Cutoff& cutoff, uint32_t begin,
                                 uint32_t end) {
  const float offset = frames_.back().offset;
  const float beam = cutoff.beam;
  float next_cutoff = kInfiniteCost;
  const SearchGraph::State best = graph[tokens_[cutoff.best_token].state];
  for (uint32_t a = best.epsilons; a < best.count; ++a) {
    next_cutoff = std::min(next_cutoff, best.arcs[a].cost - scores[best.arcs[a].column] + beam);
  }
  for (uint32_t from = begin; from < end; ++from) {
    constexpr uint32_t kLookAhead = 4;
    if (from + kLookAhead < end) graph.PrefetchArcs(tokens_[from + kLookAhead].state);
    const Token token = tokens_[from];
    if (token.cost > cutoff.cost) continue;
    const float base = token.cost - offset;
    const auto [arcs, epsilons, count] = graph[token.state];
    Reserve(count - epsilons);
    for (uint32_t a = epsilons; a < count; ++a) {
      const float acoustic_cost = -scores[arcs[a].column];
      const float cost = base + (arcs[a].cost + acoustic_cost);
      if (cost > next_cutoff || cost == kInfiniteCost) continue;
      next_cutoff = std::min(next_cutoff, cost + beam);
      const int32_t next = graph.Next(arcs[a]);
      graph.PrefetchState(next);
      Arrive(from, a, arcs[a], next, acoustic_cost, cost, end);
    }
  }
  return next_cutoff;
}

// A token that improves is extended again, so an epsilon link may be recorded twice.
void BeamSearch::FollowEpsilons(const View& graph, float cutoff) {
  constexpr size_t kMostImprovements =
      1000;  // Of the average token. A graph that is not whole is not checked beforehand.
  const uint32_t begin = frames_.back().first_token;
  frames_.back().first_epsilon_link = num_links_;
  pending_.clear();
  for (uint32_t i = begin; i < num_tokens_; ++i) {
    if (tokens_[i].cost <= cutoff && graph[tokens_[i].state].epsilons > 0) pending_.push_back(i);
  }
  for (size_t i = 0; i < pending_.size(); ++i) {
    if (i > kMostImprovements * (num_tokens_ - begin))
      Fail("the graph has a cycle of arcs without input labels, so it cannot be searched");
    const uint32_t from = pending_[i];
    const Token token = tokens_[from];
    const SearchGraph::State state = graph[token.state];
    Reserve(state.epsilons);
    for (uint32_t a = 0; a < state.epsilons; ++a) {
      const SearchGraph::Arc& arc = state.arcs[a];
      const float cost = token.cost + arc.cost;
      if (cost > cutoff || cost == kInfiniteCost) continue;
      const int32_t next = graph.Next(arc);
      if (Arrive(from, a, arc, next, 0, cost, begin) && graph[next].epsilons > 0)
        pending_.push_back(token_of_state_[next]);
    }
  }
}

// For the tokens of the newest frame.
std::vector<float> BeamSearch::FinalCosts(bool use_final_costs) const {
  const uint32_t first = frames_.back().first_token;
  std::vector<float> costs(num_tokens_ - first);
  if (!use_final_costs) return costs;
  const View graph = graph_->Open();
  const bool renumbered = graph.numbering() != numbering_;
  for (uint32_t i = first; i < num_tokens_; ++i) {
    costs[i - first] = graph.FinalCost(renumbered ? graph.Renumber(*numbering_, tokens_[i].state) : tokens_[i].state);
  }
  return costs;
}

float BeamSearch::FinalRelativeCost() const {
  const std::vector<float> final_costs = FinalCosts(true);
  const Token* tokens = tokens_.data() + frames_.back().first_token;
  float best = kInfiniteCost;
  float best_final = kInfiniteCost;
  for (size_t i = 0; i < final_costs.size(); ++i) {
    best = std::min(best, tokens[i].cost);
    best_final = std::min(best_final, tokens[i].cost + final_costs[i]);
  }
  return best_final == kInfiniteCost ? kInfiniteCost : best_final - best;
}

void BeamSearch::TraceBack(bool use_final_costs, FunctionRef<bool(int32_t, int32_t)> visit) const {
  const std::vector<float> final_costs = FinalCosts(use_final_costs);
  const Token* tokens = tokens_.data() + frames_.back().first_token;
  float best = kInfiniteCost;
  uint32_t at = kNoLink;
  for (size_t i = 0; i < final_costs.size(); ++i) {
    if (tokens[i].cost + final_costs[i] >= best) continue;
    best = tokens[i].cost + final_costs[i];
    at = tokens[i].best_link;
  }
  while (at != kNoLink && visit(links_[at].input, links_[at].output)) at = tokens_[links_[at].from].best_link;
}

}  // namespace doppio
