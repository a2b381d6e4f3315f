// The look-ahead and n-gram types of published models. OpenFst reads and makes them, and decoder/graph composes them.

#include <fst/extensions/ngram/ngram-fst.h>
#include <fst/matcher-fst.h>

#include <array>
#include <fstream>
#include <memory>
#include <sstream>
#include <string_view>
#include <unordered_map>

#include "wfst/openfst-types.h"
#include "wfst/openfst/vector-fst.h"

namespace doppio::wfst {
namespace {

using LookaheadFst = fst::StdOLabelLookAheadFst;
using NgramFst = fst::NGramFst<fst::StdArc>;

// Iterators of a concrete type keep their own state, which is what lets threads share the graph. NumArcs does not.
template <typename Graph>
class Source : public ArcSource {
 public:
  explicit Source(std::unique_ptr<Graph> graph) : graph_(std::move(graph)) {}

  int32_t Start() const override { return graph_->Start(); }
  int32_t NumStates() const override { return graph_->NumStates(); }
  float Final(int32_t state) const override { return graph_->Final(state).Value(); }

  void GetArcs(int32_t state, std::vector<Arc>& arcs) const override {
    arcs.clear();
    for (fst::ArcIterator<Graph> each(*graph_, state); !each.Done(); each.Next()) {
      const fst::StdArc& arc = each.Value();
      arcs.push_back({arc.ilabel, arc.olabel, arc.weight.Value(), arc.nextstate});
    }
  }

 protected:
  std::unique_ptr<Graph> graph_;
};

class NgramSource final : public Source<NgramFst> {
 public:
  using Source::Source;

  bool GetArcsWithoutTargets(int32_t state, std::vector<Arc>& arcs) const override {
    arcs.clear();
    fst::ArcIterator<NgramFst> each(*graph_, state);
    each.SetFlags(fst::kArcILabelValue | fst::kArcWeightValue, fst::kArcValueFlags);
    for (; !each.Done(); each.Next()) {
      const fst::StdArc& arc = each.Value();
      arcs.push_back({arc.ilabel, arc.ilabel, arc.weight.Value(), kNoState});
    }
    return true;
  }

  Arc ArcAt(int32_t state, size_t arc) const override {
    fst::ArcIterator<NgramFst> each(*graph_, state);
    each.Seek(arc);
    const fst::StdArc& found = each.Value();
    return {found.ilabel, found.olabel, found.weight.Value(), found.nextstate};
  }
};

// OpenFst's own form of the table is ten times as large, so only the graph inside it is kept.
std::unique_ptr<ArcSource> WithReach(const LookaheadFst& graph) {
  const LookaheadFst::MatcherData* data = graph.GetData(fst::MATCH_OUTPUT);
  if (data == nullptr || data->NumIntervalSets() < graph.NumStates()) return nullptr;
  auto source = std::make_unique<Source<fst::StdConstFst>>(std::make_unique<fst::StdConstFst>(graph.GetFst()));
  ReachTable& table = source->reach;
  std::unordered_map<std::string_view, int32_t> numbers;
  for (int32_t state = 0; state < graph.NumStates(); ++state) {
    const auto& set = data->GetIntervalSet(state);
    const std::string_view bytes(reinterpret_cast<const char*>(set.Intervals()), set.Size() * sizeof(*set.Intervals()));
    const auto [place, added] = numbers.try_emplace(bytes, table.sets.size());
    table.set_of_state.push_back(place->second);
    if (!added) continue;
    table.sets.push_back({static_cast<int32_t>(table.intervals.size()), static_cast<int32_t>(set.Size()),
                          set.Member(data->FinalLabel())});
    int32_t last = 0;
    for (const auto& interval : set) {
      if (interval.begin < last || interval.end < interval.begin) return nullptr;
      table.intervals.push_back({interval.begin, last = interval.end});
    }
  }
  return source;
}

// OpenFst takes an n-gram graph's three counts and three bitmaps on trust. The stream is left where it was.
bool HasSoundCounts(std::ifstream& file) {
  const std::streampos start = file.tellg();
  const auto left = static_cast<uint64_t>(file.seekg(0, std::ios::end).tellg() - start);
  std::array<uint64_t, 3> counts{};
  file.seekg(start).read(reinterpret_cast<char*>(counts.data()), sizeof counts);
  const auto [states, futures, finals] = counts;
  if (states < 2 || states > INT32_MAX || futures > INT32_MAX || finals > states) return false;
  if (fst::internal::NGramFstImpl<fst::StdArc>::Storage(states, futures, finals) > left)
    throw std::ios_base::failure("cut");
  const auto has_ones = [&](uint64_t bits, uint64_t ones, uint64_t mask, uint64_t first_bits) {
    std::vector<uint64_t> words((bits + 63) / 64);
    file.read(reinterpret_cast<char*>(words.data()), static_cast<std::streamsize>(words.size() * sizeof words[0]));
    for (const uint64_t word : words) ones -= __builtin_popcountll(word);
    return ones == 0 && (words[0] & mask) == first_bits && (bits % 64 == 0 || words.back() >> bits % 64 == 0);
  };
  const bool sound = has_ones(2 * states + 1, states, 7, 5) && has_ones(futures + states + 1, futures, 1, 0) &&
                     has_ones(states, finals, 0, 0);
  file.seekg(start);
  return sound;
}

template <typename Graph>
std::string BytesOf(const Graph& graph) {
  std::ostringstream bytes;
  graph.Write(bytes, fst::FstWriteOptions());
  return bytes.str();
}

// The type stores no targets of arcs, but derives them from the histories.
bool HasSameTargets(const NgramFst& converted, const Fst& graph, const std::vector<int32_t>& new_states) {
  for (int32_t state = 0; state < graph.NumStates(); ++state) {
    fst::ArcIterator<NgramFst> each(converted, new_states[state]);
    for (const Arc& arc : graph.states[state].arcs) {
      if (each.Done() || each.Value().nextstate != new_states[arc.next]) return false;
      each.Next();
    }
  }
  return true;
}

}  // namespace

void DoppioConvertToLookAhead(const Fst& graph, ConvertedGraph& result) {
  KeepErrorsFromExiting();
  const LookaheadFst converted(ToVectorFst<fst::StdArc>(graph));
  if (converted.Properties(fst::kError, false) != 0) return;
  fst::LabelLookAheadRelabeler<fst::StdArc>::RelabelPairs(converted, &result.labels);
  result.bytes = BytesOf(converted);
  result.source = WithReach(converted);
}

void DoppioConvertToNgram(const Fst& graph, ConvertedGraph& result) {
  KeepErrorsFromExiting();
  std::vector<int32_t> new_states;
  auto converted = std::make_unique<NgramFst>(ToVectorFst<fst::StdArc>(graph), &new_states);
  if (converted->Properties(fst::kError, false) != 0 || !HasSameTargets(*converted, graph, new_states)) return;
  result.bytes = BytesOf(*converted);
  result.source = std::make_shared<NgramSource>(std::move(converted));
}

ArcSource* DoppioReadWithOpenFst(const char* path, uint64_t body) {
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);  // So that a truncated file ends here, before OpenFst logs a message of its own.
  fst::FstHeader header;
  if (!header.Read(file, path)) return nullptr;
  header.SetFlags(header.GetFlags() & ~(fst::FstHeader::HAS_ISYMBOLS | fst::FstHeader::HAS_OSYMBOLS));
  file.seekg(static_cast<std::streamoff>(body));
  const fst::FstReadOptions options(path, &header);
  if (header.FstType() == "ngram") {
    if (!HasSoundCounts(file)) return nullptr;
    std::unique_ptr<NgramFst> graph(NgramFst::Read(file, options));
    return graph != nullptr ? new NgramSource(std::move(graph)) : nullptr;
  }
  const std::unique_ptr<LookaheadFst> graph(LookaheadFst::Read(file, options));
  return graph != nullptr ? WithReach(*graph).release() : nullptr;
}

}  // namespace doppio::wfst
