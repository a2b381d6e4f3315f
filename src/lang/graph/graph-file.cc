#include "lang/graph/graph-file.h"

#include <filesystem>

#include "base/digest.h"
#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"
#include "hmm/hmm-graph.h"
#include "io/folders.h"
#include "wfst/fst-io.h"
#include "wfst/structure.h"

namespace doppio::lang {
namespace {

constexpr std::string_view kTag = "<TransitionIds> ";

// FNV-1a over what each id stands for. Training changes only the probabilities, which are left out.
std::string Trailer(const hmm::TransitionModel& model) {
  uint64_t hash = 0xCBF29CE484222325;
  for (int32_t id = 1; id <= model.NumTransitionIds(); ++id) {
    for (const int32_t value : {model.Phone(id), model.State(id).hmm_state, model.Pdf(id)}) {
      hash = (hash ^ static_cast<uint32_t>(value)) * 0x100000001B3;
    }
  }
  return fmt::format("{}{:016x}\n", kTag, hash);
}

// From what follows the graph in its file. It is an Error if that is the digest of another model.
bool HasDigestOf(const hmm::TransitionModel& model, std::string_view trailer) {
  const std::string expected = Trailer(model);
  if (trailer.starts_with(expected)) return true;
  if (!trailer.starts_with(kTag) || trailer.size() < expected.size()) return false;
  Fail("the graph was made for another model, with another tree or other phones; make it again for this one");
}

// The count of ids, and a digest of their names.
std::string TableLine(std::string_view tag, const wfst::SymbolTable& table, int32_t count) {
  Digest digest;
  for (const auto& [id, name] : table.symbols()) {
    if (id > 0 && id < count) digest.Add(id).Add(FoldCase(name));
  }
  return fmt::format("{} {} {:016x}\n", tag, count, digest.value());
}

bool HasOtherTable(std::string_view trailer, std::string_view tag, const wfst::SymbolTable& table) {
  const size_t start = trailer.find(tag);
  const size_t end = trailer.find('\n', start);
  if (!trailer.starts_with(kTag) || end == std::string_view::npos) return false;
  const std::string_view line = trailer.substr(start, end + 1 - start);
  const std::vector<std::string_view> fields = SplitWords(line);
  return fields.size() != 3 || line != TableLine(tag, table, ParseNumber<int32_t>(fields[1]).value_or(0));
}

// Kaldi's mkgraph.sh leaves it beside the graph.
void CheckNumPdfs(const std::string& graph, const hmm::TransitionModel& model) {
  const std::string path = std::filesystem::path(graph).replace_filename("num_pdfs");
  if (!graph.ends_with("HCLG.fst") || !io::PathExists(path)) return;
  const std::optional<int32_t> count = ParseNumber<int32_t>(Trim(io::ReadWholeFile(path)));
  if (!count || *count == model.NumPdfs()) return;
  Fail("the graph was made for another model: {} says {}, and this model has {}", path, *count, model.NumPdfs());
}

}  // namespace

void WriteDecodingGraph(Writer& out, const Fst& graph, const hmm::TransitionModel& model,
                        const wfst::SymbolTable& phones, const wfst::SymbolTable& words) {
  wfst::WriteFst(out, graph, wfst::FstType::kConst);
  out.WriteRaw(Trailer(model));
  if (!phones.symbols().empty()) out.WriteRaw(TableLine("<Phones>", phones, model.topology().phones().back() + 1));
  if (!words.symbols().empty()) out.WriteRaw(TableLine("<Words>", words, wfst::MaxLabel(graph, Side::kOutput) + 1));
}

void CheckPhonesOfGraph(const wfst::OpenedGraph& graph, const wfst::SymbolTable& phones) {
  if (!phones.symbols().empty() && HasOtherTable(graph.trailer, "<Phones>", phones))
    Fail("the graph was made for another model, with other phones; make it again for this one");
}

void CheckWordsOfGraph(const wfst::OpenedGraph& graph, const wfst::SymbolTable& words) {
  if (HasOtherTable(graph.trailer, "<Words>", words))
    Fail("the table has been changed, or belongs to another graph; use the one that the graph was made with");
}

Fst ReadDecodingGraph(const std::string& rxfilename, const hmm::TransitionModel& model,
                      const wfst::SymbolTable& words) {
  Fst graph;
  ReadFile(rxfilename, [&](Reader& in) {
    graph = wfst::ReadFstFile(in);
    if (graph.empty()) Fail("the graph is empty");
    constexpr size_t kLongestTrailer = 256;
    const std::string_view trailer = in.bytes().Peek(kLongestTrailer);
    if (!words.symbols().empty() && HasOtherTable(trailer, "<Words>", words))
      Fail("the graph was made with another table of words");
    if (HasDigestOf(model, trailer)) return;
    hmm::CheckGraphMatchesModel(graph, model);
    CheckNumPdfs(rxfilename, model);
  });
  return graph;
}

wfst::OpenedGraph OpenDecodingGraph(const std::string& path, const hmm::TransitionModel& model) {
  wfst::OpenedGraph graph = wfst::OpenGraph(path);
  WithContext(path, [&] {
    if (HasDigestOf(model, graph.trailer)) return;
    CheckNumPdfs(path, model);
    if (graph.mapped) return;
    const Fst fst = ToFst(*graph.source);
    hmm::CheckGraphMatchesModel(fst, model);
    if (wfst::HasInputEpsilonCycle(fst))
      Fail("the graph has a cycle of arcs without input labels, so it cannot be searched");
  });
  return graph;
}

}  // namespace doppio::lang
