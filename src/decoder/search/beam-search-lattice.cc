// The backward half of BeamSearch: which of the links that it recorded can be part of a lattice.
//
// The slack of a token or a link is how much more than the best path the best path through it costs.

#include <algorithm>
#include <tuple>

#include "decoder/search/beam-search.h"
#include "wfst/structure.h"

namespace doppio {

size_t BeamSearch::EndOfLinks(size_t frame) const {
  return frame + 1 < frames_.size() ? frames_[frame + 1].first_link : num_links_;
}

// Relative to the token that the link leads to. It repeats the search's arithmetic, so the best link gives exactly 0.
float BeamSearch::Slack(const Link& link, float offset) const {
  return (tokens_[link.from].cost - offset) + (link.graph_cost + link.acoustic_cost) - tokens_[link.to].cost;
}

// `slack` comes with the values for ending at each token, and leaves with each token's own, infinite beyond the lattice
// beam. `frames` gets the places of the frames' links in the result.
std::vector<BeamSearch::Link> BeamSearch::SurvivingLinks(std::vector<float>& slack, std::vector<Frame>& frames) const {
  const float beam = std::min(options_.lattice_beam, std::numeric_limits<float>::max());
  std::vector<Link> kept;  // Backwards.
  const auto pass_back = [&](size_t begin, size_t end, float offset) {
    bool changed = false;
    for (size_t i = end; i-- > begin;) {
      const Link& link = links_[i];
      if (slack[link.to] > beam) continue;
      const float through = slack[link.to] + Slack(link, offset);
      if (through > beam) continue;
      kept.push_back(link);
      changed |= through < slack[link.from];
      slack[link.from] = std::min(slack[link.from], through);
    }
    return changed;
  };
  const auto key = [](const Link& link) { return std::tie(link.from, link.arc); };
  for (size_t t = frames_.size(); t-- > 0;) {
    const Frame frame = frames_[t];
    const auto done = std::ssize(kept);
    while (pass_back(frame.first_epsilon_link, EndOfLinks(t), 0)) kept.resize(done);
    std::sort(kept.begin() + done, kept.end(), [&](const Link& a, const Link& b) { return key(a) > key(b); });
    const auto same = [&](const Link& a, const Link& b) { return key(a) == key(b); };
    kept.erase(std::unique(kept.begin() + done, kept.end(), same), kept.end());
    frames[t].first_epsilon_link = kept.size();
    pass_back(frame.first_link, frame.first_epsilon_link, frame.offset);
    frames[t].first_link = kept.size();
  }
  for (Frame& frame : frames) {
    frame.first_link = kept.size() - frame.first_link;
    frame.first_epsilon_link = kept.size() - frame.first_epsilon_link;
  }
  std::reverse(kept.begin(), kept.end());
  return kept;
}

// Any token of the newest frame may yet be on the best path, so all of them have no slack.
void BeamSearch::Prune() {
  std::vector<float> slack(frames_.back().first_token, kInfiniteCost);
  slack.resize(num_tokens_, 0);
  std::vector<Frame> frames = frames_;
  const std::vector<Link> kept = SurvivingLinks(slack, frames);

  // A token that survives keeps its best link, which has no slack of its own.
  std::vector<uint32_t> best_links(num_tokens_, kNoLink);
  for (uint32_t i = 0; i < kept.size(); ++i) {
    const uint32_t best = tokens_[kept[i].to].best_link;
    if (best != kNoLink && links_[best].from == kept[i].from && links_[best].arc == kept[i].arc)
      best_links[kept[i].to] = i;
  }

  std::vector<uint32_t> new_index(num_tokens_ + 1);
  uint32_t count = 0;
  for (uint32_t i = 0; i < num_tokens_; ++i) {
    new_index[i] = count;
    if (slack[i] != kInfiniteCost) tokens_[count++] = {tokens_[i].state, tokens_[i].cost, best_links[i]};
  }
  new_index.back() = num_tokens_ = count;
  for (Frame& frame : frames) frame.first_token = new_index[frame.first_token];
  frames_ = std::move(frames);
  num_links_ = 0;
  for (Link link : kept) {
    link.from = new_index[link.from];
    link.to = new_index[link.to];
    links_[num_links_++] = link;
  }
  prune_at_ = 2 * num_links_ + options_.links_between_prunings;
}

wfst::Lattice BeamSearch::RawLattice(bool use_final_costs) const {
  const uint32_t first = frames_.back().first_token;
  const std::vector<float> final_costs = FinalCosts(use_final_costs);
  const auto final_cost = [&](uint32_t i) { return final_costs[i - first]; };
  float best = kInfiniteCost;
  for (uint32_t i = first; i < num_tokens_; ++i) best = std::min(best, tokens_[i].cost + final_cost(i));
  if (best == kInfiniteCost) return {};

  wfst::Lattice lattice;
  std::vector<int32_t> state_of_token(num_tokens_, kNoState);
  const auto state = [&](uint32_t i) {
    if (state_of_token[i] == kNoState) state_of_token[i] = lattice.AddState();
    return state_of_token[i];
  };
  lattice.start = state(0);
  std::vector<float> slack(num_tokens_, kInfiniteCost);
  for (uint32_t i = first; i < num_tokens_; ++i) {
    const float ending = tokens_[i].cost + final_cost(i) - best;
    if (ending > options_.lattice_beam || ending == kInfiniteCost) continue;
    slack[i] = ending;
    const int32_t s = state(i);
    lattice.states[s].final = {final_cost(i), 0};
  }
  std::vector<Frame> frames = frames_;
  for (const Link& link : SurvivingLinks(slack, frames)) {
    const int32_t from = state(link.from);
    lattice.AddArc(from, {link.input, link.output, {link.graph_cost, link.acoustic_cost}, state(link.to)});
  }
  wfst::TopSort(lattice);
  return lattice;
}

}  // namespace doppio
