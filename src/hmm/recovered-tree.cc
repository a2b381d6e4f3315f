#include "hmm/recovered-tree.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "wfst/graph-source.h"
#include "wfst/numbering.h"

namespace doppio::hmm {
namespace {

using PhoneWindow = std::array<int32_t, 3>;   // The right phone is 0 in a biphone.
using PdfPair = std::pair<int32_t, int32_t>;  // For the first frame, and for the self-loop.
using SeenWindows = std::map<PhoneWindow, PdfPair>;

// Walks over the states, each with the phone that was begun last and its left context. Nothing if one window has two
// answers.
std::optional<SeenWindows> FindWindows(const wfst::ArcSource& graph, const TransitionModel& model, bool triphones) {
  constexpr int32_t kNone = -1;
  SeenWindows seen;
  const auto agrees = [&](int32_t left, int32_t index, int32_t right) {
    const TransitionState& state = model.states()[index];
    const PdfPair pdfs{state.forward_pdf, state.self_loop_pdf};
    return seen.try_emplace({left, state.phone, right}, pdfs).first->second == pdfs;
  };
  wfst::SequenceNumbering visited;
  visited.Add(std::array{graph.Start(), 0, kNone});
  std::vector<Arc> arcs;
  for (int32_t i = 0; i < visited.size(); ++i) {
    const int32_t left = visited[i][1];
    const int32_t waiting = visited[i][2];  // For its right context.
    const bool ends = ReadState(graph, visited[i][0], arcs) != kInfiniteCost;
    if (ends && waiting != kNone && !agrees(left, waiting, 0)) return std::nullopt;
    for (const Arc& arc : arcs) {
      std::array next{arc.next, left, waiting};
      if (arc.ilabel != kEpsilon && arc.ilabel <= model.NumTransitionIds() && !model.IsSelfLoop(arc.ilabel)) {
        const int32_t index = model.StateIndex(arc.ilabel);
        const int32_t phone = model.Phone(arc.ilabel);
        if (triphones ? waiting != kNone && !agrees(left, waiting, phone) : !agrees(left, index, 0))
          return std::nullopt;
        next = triphones ? std::array{arc.next, waiting == kNone ? 0 : model.states()[waiting].phone, index}
                         : std::array{arc.next, phone, kNone};
      }
      visited.Add(next);
    }
  }
  return seen;
}

// Answers for any window, from the likeness of the seen ones.
class WindowGuesser {
 public:
  WindowGuesser(const SeenWindows& seen, const TransitionModel& model, std::span<const PhoneKind> kinds)
      : seen_(seen), states_(model.states()), kinds_(kinds) {
    for (const auto& [window, pdfs] : seen) {
      for (const Likeness& likeness : LikenessesOf(window)) ++votes_[likeness][pdfs];
    }
  }

  PdfPair PdfsOf(const PhoneWindow& window) const {
    if (const auto found = seen_.find(window); found != seen_.end()) return found->second;
    for (const Likeness& likeness : LikenessesOf(window)) {
      const auto found = votes_.find(likeness);
      if (found == votes_.end()) continue;
      std::pair<int32_t, PdfPair> best;
      for (const auto& [pdfs, count] : found->second) {
        const TransitionState state{window[1], 0, pdfs.first, pdfs.second};
        if (count > best.first && std::binary_search(states_.begin(), states_.end(), state)) best = {count, pdfs};
      }
      if (best.first > 0) return best.second;
    }
    const auto any = std::find_if(states_.begin(), states_.end(), [&](auto each) { return each.phone == window[1]; });
    if (any == states_.end()) Fail("the model has no state for its phone {}", window[1]);
    return {any->forward_pdf, any->self_loop_pdf};
  }

 private:
  using Likeness = std::array<int32_t, 4>;  // Its rank, and what the windows have in common.

  std::array<Likeness, 5> LikenessesOf(const PhoneWindow& window) const {
    const int32_t left = kinds_[window[0]].base;
    const int32_t base = kinds_[window[1]].base;
    const int32_t right = kinds_[window[2]].base;
    return {{{0, left, window[1], right}, {1, left, base, right}, {2, left, base}, {3, window[1]}, {4, base}}};
  }

  const SeenWindows& seen_;
  const std::vector<TransitionState>& states_;
  std::span<const PhoneKind> kinds_;
  std::map<Likeness, std::map<PdfPair, int32_t>> votes_;
};

class RecoveredTreeBuilder {
 public:
  RecoveredTreeBuilder(const SeenWindows& seen, const TransitionModel& model, std::span<const PhoneKind> kinds,
                       bool triphones)
      : guesser_(seen, model, kinds), model_(model), kinds_(kinds), tree_(triphones ? 3 : 2, 1), triphones_(triphones) {
    neighbours_.insert(neighbours_.end(), model.topology().phones().begin(), model.topology().phones().end());
  }

  // No window has 0 in its middle. That branch gives the tree as many pdfs as the model has, whatever the graph shows.
  Tree Build() && {
    std::vector<int32_t> by_phone(kinds_.size(), Tree::kNoNode);
    by_phone[0] = tree_.AddLeaf(model_.NumPdfs() - 1);
    for (const int32_t phone : model_.topology().phones()) {
      std::vector<int32_t> by_left(kinds_.size(), Tree::kNoNode);
      for (const int32_t left : neighbours_) by_left[left] = AddAnswers(left, phone);
      by_phone[phone] = tree_.AddTable(0, std::move(by_left));
    }
    tree_.AddTable(1, std::move(by_phone));
    return std::move(tree_);
  }

 private:
  bool CanFollow(int32_t first, int32_t second) const {
    const bool inside = kinds_[first].place == 'B' || kinds_[first].place == 'I';
    return inside == (kinds_[second].place == 'I' || kinds_[second].place == 'E');
  }

  int32_t AddPdfs(int32_t phone, PdfPair pdfs) {
    const HmmState& state = model_.topology().HmmOf(phone)[0];
    std::vector<int32_t> by_class(model_.topology().NumPdfClasses(phone), Tree::kNoNode);
    by_class[state.forward_class] = tree_.AddLeaf(pdfs.first);
    if (state.self_loop_class != state.forward_class) by_class[state.self_loop_class] = tree_.AddLeaf(pdfs.second);
    return tree_.AddTable(Tree::kPdfClassKey, std::move(by_class));
  }

  int32_t AddAnswers(int32_t left, int32_t phone) {
    const PdfPair usual = guesser_.PdfsOf({left, phone, 0});
    int32_t node = AddPdfs(phone, usual);
    if (!triphones_ || !CanFollow(left, phone)) return node;
    std::map<PdfPair, std::vector<int32_t>> rights;
    for (const int32_t right : neighbours_) {
      if (CanFollow(phone, right)) rights[guesser_.PdfsOf({left, phone, right})].push_back(right);
    }
    rights.erase(usual);
    for (auto& [pdfs, list] : rights) node = tree_.AddSplit(2, std::move(list), AddPdfs(phone, pdfs), node);
    return node;
  }

  WindowGuesser guesser_;
  const TransitionModel& model_;
  std::span<const PhoneKind> kinds_;
  std::vector<int32_t> neighbours_{0};
  Tree tree_;
  bool triphones_;
};

}  // namespace

Tree RecoverTree(const wfst::ArcSource& graph, const TransitionModel& model, std::span<const PhoneKind> kinds) {
  for (const int32_t phone : model.topology().phones()) {
    if (model.topology().HmmOf(phone).size() == 2) continue;
    Fail(ErrorKind::kUnsupported, "the model has no tree, and its phones have too many states to recover one");
  }
  for (const bool triphones : {false, true}) {
    if (const std::optional<SeenWindows> seen = FindWindows(graph, model, triphones))
      return RecoveredTreeBuilder(*seen, model, kinds, triphones).Build();
  }
  Fail(ErrorKind::kUnsupported, "the model has no tree, and neither biphones nor triphones explain {}", graph.name);
}

}  // namespace doppio::hmm
