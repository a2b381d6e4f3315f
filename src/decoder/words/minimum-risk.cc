#include "decoder/words/minimum-risk.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "io/matrix.h"

namespace doppio::decoder {
namespace {

class RiskMinimizer {
 public:
  // One more state stands for the end.
  explicit RiskMinimizer(const wfst::CompactLattice& lattice) : start_(lattice.start), end_(lattice.NumStates()) {
    DoubleVector log_forward(end_ + 1, -kInfiniteCost);
    log_forward[start_] = 0;
    const auto add = [&](ArcPlace place, int32_t to, int32_t word, double cost) {
      const double log_mass = log_forward[place.state] - cost;
      const double larger = std::max(log_mass, log_forward[to]);
      log_forward[to] = larger + std::log1p(std::exp(std::min(log_mass, log_forward[to]) - larger));
      edges_.push_back({place, to, word, log_mass});
    };
    for (int32_t s = 0; s < end_; ++s) {
      const auto& [final, arcs] = lattice.states[s];
      for (int32_t a = 0; a < std::ssize(arcs); ++a)
        add({s, a}, arcs[a].next, arcs[a].olabel, arcs[a].weight.cost.Total());
      if (lattice.states[s].is_final()) add({s, -1}, end_, kEpsilon, final.cost.Total());
    }
    for (Edge& edge : edges_) edge.share = std::exp(edge.share - log_forward[edge.to]);
  }

  // The likeliest word of each slot, or epsilon.
  std::vector<LikelyWord> Improve(const std::vector<int32_t>& words) {
    slots_.assign(2 * words.size() + 2, kEpsilon);  // Counted from 1.
    for (size_t i = 0; i < words.size(); ++i) slots_[2 * i + 2] = words[i];
    Forward();
    std::vector<Candidates> candidates = Backward();
    std::vector<LikelyWord> best;
    for (size_t q = 1; q < slots_.size(); ++q) {
      int32_t word = slots_[q];
      double mass = candidates[q][word].mass;
      for (const auto& [rival, found] : candidates[q]) {
        if (found.mass <= mass) continue;
        word = rival;
        mass = found.mass;
      }
      best.push_back({word, static_cast<float>(std::min(mass, 1.0)), candidates[q][word].arc});
    }
    return best;
  }

 private:
  struct Edge {
    ArcPlace from;
    int32_t to;
    int32_t word;
    double share;  // Of the probability of reaching `to`.
  };
  struct Candidate {
    double mass = 0;
    double most = 0;  // From one arc.
    ArcPlace arc;
  };
  using Candidates = std::map<int32_t, Candidate>;
  enum class Move : uint8_t { kFill, kInsert, kLeaveEmpty };

  int32_t Width() const { return static_cast<int32_t>(slots_.size()); }

  // Sets the distances and the moves along one edge.
  void Cross(const Edge& edge) {
    const double insertion = edge.word != kEpsilon ? 1.00001 : 0;  // So that a word fills an empty slot in a tie.
    const std::span<const double> before = distances_.Row(edge.from.state);
    along_.resize(Width());
    moves_.assign(Width(), Move::kInsert);
    along_[0] = before[0] + insertion;
    for (int32_t q = 1; q < Width(); ++q) {
      const double fill = before[q - 1] + (edge.word != slots_[q] ? 1 : 0);
      const double insert = before[q] + insertion;
      const double leave = along_[q - 1] + (slots_[q] != kEpsilon ? 1 : 0);
      along_[q] = std::min({fill, insert, leave});
      moves_[q] = along_[q] == fill ? Move::kFill : along_[q] == insert ? Move::kInsert : Move::kLeaveEmpty;
    }
  }

  void Forward() {
    distances_ = DoubleMatrix(end_ + 1, Width());
    for (int32_t q = 1; q < Width(); ++q)
      distances_(start_, q) = distances_(start_, q - 1) + (slots_[q] != kEpsilon ? 1 : 0);
    for (const Edge& edge : edges_) {
      Cross(edge);
      for (int32_t q = 0; q < Width(); ++q) distances_(edge.to, q) += edge.share * along_[q];
    }
  }

  std::vector<Candidates> Backward() {
    std::vector<Candidates> candidates(Width());
    DoubleMatrix masses(end_ + 1, Width());
    masses(end_, Width() - 1) = 1;
    for (auto edge = edges_.rbegin(); edge != edges_.rend(); ++edge) {
      Cross(*edge);
      double carried = 0;  // Past slots that stay empty.
      for (int32_t q = Width(); q-- > 0;) {
        const double mass = std::exchange(carried, 0) + edge->share * masses(edge->to, q);
        if (mass == 0) continue;
        if (moves_[q] == Move::kInsert) {
          masses(edge->from.state, q) += mass;
        } else if (moves_[q] == Move::kLeaveEmpty) {
          candidates[q][kEpsilon].mass += mass;
          carried = mass;
        } else {
          masses(edge->from.state, q - 1) += mass;
          Candidate& candidate = candidates[q][edge->word];
          candidate.mass += mass;
          if (mass > candidate.most) candidate = {candidate.mass, mass, edge->from};
        }
      }
    }
    double left = 0;
    for (int32_t q = Width(); q-- > 1;) {
      left += masses(start_, q);
      candidates[q][kEpsilon].mass += left;
    }
    return candidates;
  }

  int32_t start_;
  int32_t end_;
  std::vector<Edge> edges_;  // By the state that they leave.
  std::vector<int32_t> slots_;
  DoubleMatrix distances_;
  DoubleVector along_;
  std::vector<Move> moves_;
};

}  // namespace

std::vector<LikelyWord> MinimumRiskWords(const wfst::CompactLattice& lattice, std::vector<int32_t> words) {
  constexpr int kMostRounds = 100;
  RiskMinimizer minimizer(lattice);
  for (int round = 1;; ++round) {
    std::vector<LikelyWord> found = minimizer.Improve(words);
    std::erase_if(found, [](const LikelyWord& each) { return each.word == kEpsilon; });
    const bool same = std::equal(words.begin(), words.end(), found.begin(), found.end(),
                                 [](int32_t word, const LikelyWord& each) { return word == each.word; });
    if (same || round == kMostRounds) return found;
    words.clear();
    for (const LikelyWord& each : found) words.push_back(each.word);
  }
}

}  // namespace doppio::decoder
