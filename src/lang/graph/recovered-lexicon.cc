// A label may come before its word's phones, among them, or after them. But the k-th label of a path belongs to its
// k-th word, so whichever comes first waits for the other.

#include "lang/graph/recovered-lexicon.h"

#include <algorithm>
#include <array>

#include "wfst/graph-source.h"
#include "wfst/numbering.h"

namespace doppio::lang {

std::map<int32_t, std::set<std::vector<int32_t>>> RecoverPronunciations(const wfst::ArcSource& graph,
                                                                        const hmm::TransitionModel& model,
                                                                        std::span<const hmm::PhoneKind> kinds,
                                                                        int32_t back_off_label) {
  constexpr size_t kMostBytes = size_t{4} << 30;
  constexpr size_t kQueue = 2;  // Where in a position the waiting labels, or the negated prefixes of words, begin.
  constexpr size_t kMostWaiting = 3;
  wfst::SequenceNumbering prefixes;  // Each is a shorter one and a phone. Number 0 is empty.
  prefixes.Add(std::array{0, 0});
  wfst::SequenceNumbering pairs;      // Of a label and a prefix.
  wfst::SequenceNumbering positions;  // A state, the prefix of the unfinished word, and the queue.
  positions.Add(std::array{graph.Start(), 0});

  std::vector<int32_t> next;
  const auto arrive = [&](int32_t item) {
    if (next.size() == kQueue || (next[kQueue] > 0) == (item > 0)) return next.push_back(item);
    pairs.Add(std::array{std::max(item, next[kQueue]), -std::min(item, next[kQueue])});
    next.erase(next.begin() + kQueue);
  };
  std::vector<Arc> arcs;
  for (int32_t i = 0; i < positions.size(); ++i) {
    ReadState(graph, positions[i][0], arcs);
    for (const Arc& arc : arcs) {
      next.assign(positions[i].begin(), positions[i].end());
      next[0] = arc.next;
      if (arc.olabel != kEpsilon && arc.olabel != back_off_label) arrive(arc.olabel);
      if (arc.ilabel != kEpsilon && arc.ilabel <= model.NumTransitionIds() && !model.IsSelfLoop(arc.ilabel)) {
        const int32_t phone = model.Phone(arc.ilabel);
        const char place = kinds[phone].place;
        if ((next[1] != 0) != (place == 'I' || place == 'E')) return {};
        if (place != 0) next[1] = prefixes.Add(std::array{next[1], phone});
        if (place == 'E' || place == 'S') arrive(-std::exchange(next[1], 0));
      }
      if (next.size() > kQueue + kMostWaiting || positions.bytes() > kMostBytes) return {};
      positions.Add(next);
    }
  }

  std::map<int32_t, std::set<std::vector<int32_t>>> result;
  for (int32_t i = 0; i < pairs.size(); ++i) {
    std::vector<int32_t> phones;
    for (int32_t prefix = pairs[i][1]; prefix != 0; prefix = prefixes[prefix][0]) phones.push_back(prefixes[prefix][1]);
    result[pairs[i][0]].emplace(phones.rbegin(), phones.rend());
  }
  return result;
}

}  // namespace doppio::lang
