// Composition on demand, with look-ahead.
//
// A state is a state h of the left graph, a state g of the right one, and a stage. The cost of a word is known only
// when its label comes, which may be several phones after it began. So a state has a potential, the look-ahead cost of
// (h, g), and each arc costs the rise in potential too. That changes no path's cost, but the search sees a word's cost
// early, and dead ends are never made.
//
// Backing off commutes with the left graph's arcs, so it is allowed in one place only: as late as possible, just before
// the first arc that narrows the choice of the next word. The rest of the last word, and the silence after it, are then
// searched once and not once for each order of the model.

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "decoder/graph/look-ahead.h"
#include "decoder/graph/sources.h"

namespace doppio::decoder {
namespace {

constexpr int32_t kMostWordStates = 1 << 30;
constexpr size_t kMostBytesKept = size_t{28} << 20;  // To save work, beside the cache of the search.

enum class Stage {
  kOpen,       // Nothing has narrowed the next word. The potential is 0.
  kBackedOff,  // The same just after backing off, so the next arc must narrow it.
  kNarrowed,
};

class Composed final : public StateSource {
 public:
  Composed(wfst::SharedSource left, wfst::SharedSource right, std::vector<int32_t> disambiguation)
      : left_(std::move(left)),
        right_(std::move(right)),
        look_ahead_(*left_, *right_),
        disambiguation_(std::move(disambiguation)) {
    if (right_->NumStates() > kMostWordStates)
      Fail(ErrorKind::kUnsupported, "{} has more than {} states", right_->name, kMostWordStates);
    std::sort(disambiguation_.begin(), disambiguation_.end());
  }

  std::unique_ptr<StateSource> Clone() const override {
    return std::make_unique<Composed>(left_, right_, disambiguation_);
  }
  Key Start() const override { return KeyOf(left_->Start(), right_->Start(), Stage::kOpen); }

  float Expand(Key key, std::vector<Arc>& arcs) override {
    const auto h = static_cast<int32_t>(key >> 32);
    const auto g = static_cast<int32_t>(key >> 2 & (kMostWordStates - 1));
    const auto stage = static_cast<Stage>(key & 3);
    const WordState& words = WordsAt(g);
    const float left_final = ReadState(*left_, h, left_arcs_);
    const float potential = stage == Stage::kNarrowed ? look_ahead_.Cost(h, words) : 0;
    bool narrows = left_final != kInfiniteCost;
    look_ahead_.CostsAfter(h, left_arcs_, words, ahead_);
    for (size_t a = 0; a < left_arcs_.size(); ++a) {
      const Fst::Arc& arc = left_arcs_[a];
      narrows |= ahead_[a] == kInfiniteCost;
      if (ahead_[a] == kInfiniteCost) continue;
      const int32_t input = InputOf(arc);
      if (arc.olabel != kEpsilon) {
        narrows = true;
        for (size_t w = words.Find(arc.olabel); w < words.labels().size() && words.labels()[w] == arc.olabel; ++w) {
          const Fst::Arc word = words.ArcAt(w);
          arcs.push_back(
              {input, word.olabel, arc.weight + word.weight - potential, KeyOf(arc.next, word.next, Stage::kOpen)});
        }
      } else if (look_ahead_.AreAlike(h, arc.next)) {
        if (stage != Stage::kBackedOff) arcs.push_back({input, kEpsilon, arc.weight, KeyOf(arc.next, g, stage)});
      } else {
        narrows = true;

        arcs.push_back({input, kEpsilon, arc.weight + (ahead_[a] - potential), KeyOf(arc.next, g, Stage::kNarrowed)});
      }
    }
    if (narrows && stage != Stage::kNarrowed) {
      for (const Fst::Arc& arc : words.back_offs())
        arcs.push_back({kEpsilon, arc.olabel, arc.weight, KeyOf(h, arc.next, Stage::kBackedOff)});
    }

    return left_final + words.final_cost() - potential;
  }

 private:
  static Key KeyOf(int32_t h, int32_t g, Stage stage) {
    return static_cast<Key>(h) << 32 | static_cast<Key>(g) << 2 | static_cast<Key>(stage);
  }

  int32_t InputOf(const Fst::Arc& arc) const {
    if (disambiguation_.empty() || arc.ilabel < disambiguation_.front()) return arc.ilabel;
    return std::binary_search(disambiguation_.begin(), disambiguation_.end(), arc.ilabel) ? kEpsilon : arc.ilabel;
  }

  // When there is too much, the small states go first: they are many, and quick to make again.
  void MakeRoom() {
    constexpr size_t kSmall = 256;
    std::erase_if(word_states_, [&](const auto& entry) {
      const bool small = entry.second.labels().size() < kSmall;
      bytes_kept_ -= small ? entry.second.Bytes() : 0;
      return small;
    });
    if (4 * (bytes_kept_ + look_ahead_.BytesKept()) < 3 * most_bytes_) return;
    word_states_.clear();
    look_ahead_.Forget();
    bytes_kept_ = 0;
  }

  const WordState& WordsAt(int32_t g) {
    if (bytes_kept_ + look_ahead_.BytesKept() > most_bytes_) MakeRoom();
    const auto [place, added] = word_states_.try_emplace(g, *right_, g);
    if (!added) return place->second;
    bytes_kept_ += place->second.Bytes();
    most_bytes_ = std::max(most_bytes_, 4 * place->second.Bytes());  // The unigrams must fit, however many they are.
    return place->second;
  }

  wfst::SharedSource left_;
  wfst::SharedSource right_;
  LookAhead look_ahead_;
  std::vector<int32_t> disambiguation_;
  std::unordered_map<int32_t, WordState> word_states_;
  size_t bytes_kept_ = 0;
  size_t most_bytes_ = kMostBytesKept;
  std::vector<Fst::Arc> left_arcs_;
  std::vector<float> ahead_;
};

}  // namespace

std::unique_ptr<StateSource> ComposedStates(wfst::SharedSource left, wfst::SharedSource right,
                                            const std::vector<int32_t>& disambiguation) {
  return std::make_unique<Composed>(std::move(left), std::move(right), disambiguation);
}

}  // namespace doppio::decoder
