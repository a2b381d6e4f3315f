// The look-ahead and n-gram types of published models. OpenFst reads them, and decoder/graph composes them.

#include <fst/extensions/ngram/ngram-fst.h>
#include <fst/matcher-fst.h>

#include <fstream>
#include <memory>

#include "wfst/arc-source.h"

namespace doppio::wfst {
namespace {

using LookaheadFst = fst::StdOLabelLookAheadFst;
using NgramFst = fst::NGramFst<fst::StdArc>;

// Iterators of a concrete type keep their own state, which is what lets threads share the graph.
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

class LookaheadSource final : public Source<LookaheadFst> {
 public:
  using Source::Source;

  bool IsWhole() const { return data_ != nullptr && data_->NumIntervalSets() >= NumStates(); }
  bool KnowsReach() const override { return true; }

  Reach ReachOf(int32_t state) const override {
    const auto& set = data_->GetIntervalSet(state);
    static_assert(sizeof(*set.Intervals()) == sizeof(LabelInterval));
    return {reinterpret_cast<const LabelInterval*>(set.Intervals()), static_cast<int32_t>(set.Size()),
            set.Member(data_->FinalLabel())};
  }

 private:
  const LookaheadFst::MatcherData* data_ = graph_->GetData(fst::MATCH_OUTPUT);
};

template <typename Graph, typename Wrapper>
std::unique_ptr<Wrapper> Read(std::istream& file, const fst::FstReadOptions& options, SymbolList& symbols) {
  std::unique_ptr<Graph> graph(Graph::Read(file, options));
  if (graph == nullptr) return nullptr;
  if (const fst::SymbolTable* table = graph->OutputSymbols()) {
    for (const auto& entry : *table) symbols.emplace_back(entry.Label(), entry.Symbol());
  }
  return std::make_unique<Wrapper>(std::move(graph));
}

}  // namespace

ArcSource* DoppioReadWithOpenFst(const char* path, SymbolList* output_symbols) {
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);  // So that a truncated file ends here, before OpenFst logs a message of its own.
  fst::FstHeader header;
  if (!header.Read(file, path)) return nullptr;
  fst::FstReadOptions options(path, &header);
  options.read_isymbols = false;
  if (header.FstType() == "ngram") return Read<NgramFst, Source<NgramFst>>(file, options, *output_symbols).release();
  auto source = Read<LookaheadFst, LookaheadSource>(file, options, *output_symbols);
  return source != nullptr && source->IsWhole() ? source.release() : nullptr;
}

}  // namespace doppio::wfst
