// Lattices and FSTs; language models, lexicons and symbol tables.

#include "chain/den-fst.h"
#include "chain/denominator-graph.h"
#include "chain/make-supervision.h"
#include "decoder/align.h"
#include "fuzz/targets/harness.h"
#include "fuzz/targets/targets.h"
#include "fuzz/targets/toy-system.h"
#include "hmm/alignment.h"
#include "lang/graph/compile.h"
#include "lang/graph/grammar.h"
#include "support/data.h"
#include "wfst/fst-io.h"
#include "wfst/lattice-determinize.h"
#include "wfst/lattice-io.h"

namespace doppio::testing {
namespace {

constexpr int32_t kMostStates = 200;

void RunLattices(std::string_view bytes) {
  const ToySystem& toy = Toy();
  for (wfst::AnyLattice& any : ReadArchive<wfst::AnyLattice>(bytes)) {
    if (std::visit([](const auto& kind) { return kind.NumStates(); }, any) > kMostStates) continue;
    CheckRewrite(any);
    wfst::ConvertLattice(any, true);
    auto& compact = std::get<wfst::CompactLattice>(any);
    Attempt(
        [&] { chain::MakeConstrainedSupervision(chain::TimedPhonesOf(compact, 0.5F), toy.tree, toy.transitions, {}); });
    wfst::Scale(compact, {.graph = 2, .acoustic = 0.1F});
    wfst::AddWordPenalty(compact, 1);
    const wfst::Lattice lattice = wfst::ToLattice(compact);
    if (const auto best = wfst::BestPath(lattice))
      Attempt([&] { hmm::SplitIntoPhones(best->alignment, toy.transitions); });
    wfst::DeterminizedLattice determinized = wfst::DeterminizeLattice(lattice, {.max_bytes = 100'000});
    wfst::MinimizeLattice(determinized.lattice);
  }
}

// Puts it in the place of each graph that some tool takes.
void Use(const Fst& graph) {
  if (graph.NumStates() > kMostStates) return;
  const ToySystem& toy = Toy();
  CheckRewrite(graph);
  Attempt([&] { DecodeWith(graph, toy.transitions); });
  Attempt(
      [&] { decoder::Align(graph, GaussianMatrix(5, ToySystem::kNumPdfs, 0), toy.transitions, {.careful = true}); });
  Attempt([&] { chain::MakeFlatStartSupervision(graph, toy.transitions, 5); });
  Attempt([&] { chain::DenominatorGraph{graph}; });
  if (graph.NumArcs() < 20)
    Attempt([&] { chain::MakeNormalizationFst(chain::MakeDenominatorFst(graph, toy.tree, toy.transitions)); });
}

void RunFstFile(std::string_view bytes) { Use(wfst::ReadFst(MemoryFile(bytes).path())); }

void RunFstArchive(std::string_view bytes) {
  for (const Fst& graph : ReadArchive<Fst>(bytes)) Use(graph);
}

void RunLattice(std::string_view bytes) { RunChosen(bytes, {RunLattices, RunFstFile, RunFstArchive}); }

Seeds LatticeSeeds() {
  Seeds seeds;
  const auto compact =
      FromBytes<wfst::CompactLattice>("\n0 1 2 1.5,2,4_3\n0 1 3 1,3,6_5\n1 2 3 0,1,6\n1 2 0 4,1,\n2 0.5,0,\n");
  AddArchives("a", compact, seeds);
  AddArchives("a", wfst::ToLattice(compact), seeds);
  for (const Fst& graph : {Toy().training_graph, Toy().phone_lm, Toy().den_fst}) AddFiles("ca ", graph, seeds);
  for (const wfst::FstType type : {wfst::FstType::kVector, wfst::FstType::kConst, wfst::FstType::kCompactAcceptor}) {
    StringSink sink;
    Writer out(sink, true);
    wfst::WriteFst(out, Toy().phone_lm, type);
    seeds.push_back("b" + sink.bytes());
  }
  seeds.push_back("b" + BytesOf(Toy().training_graph, false));
  return seeds;
}

// A language model, a lexicon and a symbol table. The first letter chooses the options.
void RunArpa(std::string_view bytes) {
  if (bytes.empty()) return;
  const auto chosen = [&](int bit) { return ((bytes[0] - 'a') >> bit & 1) != 0; };
  const std::vector<std::string> parts = SplitParts(bytes.substr(1), 3);
  const lang::NgramModel model = lang::ReadArpa(MemoryFile(parts[0]).path());
  StringSink written;
  lang::WriteArpa(written, model);
  Require(lang::ReadArpa(MemoryFile(written.bytes()).path()).ngrams.size() == model.ngrams.size(),
          "the same n-grams again");
  if (parts[1].empty()) {
    const lang::GrammarOptions options{.back_off_symbol = chosen(0) ? "" : "#0"};
    const wfst::SymbolTable words =
        parts[2].empty() ? lang::NumberWords(model, options) : wfst::ReadSymbolTable(MemoryFile(parts[2]).path());
    return CheckRewrite(lang::MakeGrammar(model, words, options));
  }
  const lang::Lexicon lexicon = lang::ReadLexicon(MemoryFile(parts[1]).path(), {chosen(0)});
  const lang::Lang lang = lang::MakeLang(lexicon, {.position_dependent_phones = chosen(1)});
  const Fst grammar = lang::MakeGrammar(model, lang.words);
  if (lang.lexicon.NumStates() > 50) return;
  const hmm::Tree tree = hmm::MakeMonophoneTree(lang.topology, lang.phone_sets);
  const hmm::TransitionModel transitions(tree, lang.topology);
  const lang::GraphOptions options{.disambiguation = lang.disambiguation};
  DecodeWith(lang::MakeDecodingGraph(lang.disambiguated_lexicon, grammar, tree, transitions, options), transitions);
}

Seeds ArpaSeeds() {
  const std::string unigrams = "\\1-grams:\n-99\t<s>\t-0.3\n-0.5\t</s>\n-0.6\tA\t-0.2\n-0.7\tB\t-0.1\n\n";
  Seeds seeds;
  for (const std::string& model :
       {"\\data\\\nngram 1=4\n\n" + unigrams + "\\end\\",
        "A note\n\\data\\\nngram 1=4\nngram 2=3\nngram 3=1\n\n" + unigrams +
            "\\2-grams:\n-0.2\t<s> A\t-0.4\n-0.3\tA B\n-0.1\tB </s>\n\n\\3-grams:\n-0.05\t<s> A B\n\n\\end\\"}) {
    seeds.push_back("b" + model);
    seeds.push_back(fmt::format("a{0}{1}{1}<eps> 0\nA 1\nB 2\n#0 3\n<s> 4\n</s> 5\n", model, kNextPart));
    seeds.push_back(fmt::format("a{}{};;; A note\nA a\nA(2) a b # Another\nB a\n", model, kNextPart));
    seeds.push_back(fmt::format("d{}{}A 1.0 a b\nB 0.5 b\nB 0.5 SIL\n", model, kNextPart));
  }
  return seeds;
}

}  // namespace

const FuzzTarget kLatticeTarget{"lattice", RunLattice, LatticeSeeds};
const FuzzTarget kArpaTarget{"arpa", RunArpa, ArpaSeeds};

}  // namespace doppio::testing
