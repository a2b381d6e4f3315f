// Frame-synchronous Viterbi search with one token per graph state, which keeps the alternatives that a lattice needs.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "base/function-ref.h"
#include "decoder/search/scorer.h"
#include "decoder/search/search-graph.h"
#include "io/matrix.h"
#include "wfst/lattice.h"

namespace doppio {

struct SearchOptions {
  float beam = 16;
  float lattice_beam = 10;  // 0 keeps only the best path and its ties.
  int32_t max_active = std::numeric_limits<int32_t>::max();
  int32_t min_active = 200;
  float beam_delta = 0.5F;
  int32_t links_between_prunings = 1 << 20;  // Bounds memory, and changes no result.
};

// Scores may arrive in pieces, and a lattice may be taken at any time. One object serves utterance after utterance on
// one thread, and then allocates nothing.
class BeamSearch {
 public:
  explicit BeamSearch(const SearchOptions& options) : options_(options) {}

  // Begins an utterance. The graph must outlive it.
  void Start(const decoder::SearchGraph& graph);

  // Each row holds one frame's log-likelihoods, already multiplied by the acoustic scale. NaN is an Error.
  void Advance(const Matrix& scores);
  void Advance(std::span<const float> frame);

  // Takes all the frames that are ready.
  void Advance(decoder::Scorer& scorer);

  int32_t NumFrames() const { return static_cast<int32_t>(frames_.size()) - 1; }
  bool ReachedFinalState() const { return FinalRelativeCost() != kInfiniteCost; }

  // How much more the best path costs if it must end in a final state.
  float FinalRelativeCost() const;

  // Calls visit(input, output) for the arcs of the best path, from the last backwards, until it returns false.
  void TraceBack(bool use_final_costs, FunctionRef<bool(int32_t, int32_t)> visit) const;

  // Drops what can no longer be part of the lattice. Advance does so by itself, when there is much of it.
  void Prune();

  // Every arc on a path within the lattice beam of the best, with scaled acoustic costs. Without final costs, as in
  // the middle of an utterance, a path may end in any state. Empty if no path is left.
  wfst::Lattice RawLattice(bool use_final_costs) const;

 private:
  using View = decoder::SearchGraph::View;
  static constexpr uint32_t kNoLink = std::numeric_limits<uint32_t>::max();

  struct Token {
    int32_t state;
    float cost;          // Of the best path here, less the offsets of all frames so far.
    uint32_t best_link;  // The last of that path.
  };
  struct Link {
    uint32_t from;
    uint32_t to;
    uint32_t arc;  // Its place among those of its state. The rest is copied, since the graph's cache may drop it.
    int32_t input;
    int32_t output;
    float graph_cost;
    float acoustic_cost;
  };
  // The tokens that exist after some number of rows, and the links into them: first the emitting, then the epsilons.
  struct Frame {
    uint32_t first_token = 0;
    size_t first_link = 0;
    size_t first_epsilon_link = 0;
    float offset = 0;  // Taken from the previous frame's costs, so that they stay small and precise.
  };
  struct Cutoff {
    uint32_t best_token;
    float cost;  // Worse tokens are not extended.
    float beam;  // For the tokens of the next frame.
  };

  View OpenGraph();
  std::vector<float> FinalCosts(bool use_final_costs) const;
  Cutoff ChooseCutoff();
  float ExtendEmitting(const View& graph, const float* scores, const Cutoff& cutoff, uint32_t begin, uint32_t end);
  void FollowEpsilons(const View& graph, float cutoff);
  void Reserve(size_t more);
  bool Arrive(uint32_t from, uint32_t index, const decoder::SearchGraph::Arc& arc, int32_t state, float acoustic_cost,
              float cost, uint32_t first_token);

  size_t EndOfLinks(size_t frame) const;
  float Slack(const Link& link, float offset) const;
  std::vector<Link> SurvivingLinks(std::vector<float>& slack, std::vector<Frame>& frames) const;

  SearchOptions options_;
  const decoder::SearchGraph* graph_ = nullptr;
  decoder::SearchGraph::Numbering numbering_;  // Of the newest frame's states.
  std::vector<Frame> frames_;

  // Both only grow; the counts say how much is in use.
  std::vector<Token> tokens_;
  std::vector<Link> links_;
  uint32_t num_tokens_ = 0;
  size_t num_links_ = 0;
  size_t prune_at_ = 0;

  uint32_t* token_of_state_ = nullptr;  // The calling thread's, for the length of a frame.
  std::vector<uint32_t> pending_;
  std::vector<float> costs_;
};

}  // namespace doppio
