#include "nnet3bin/decode/decode-table.h"

#include "base/pool.h"
#include "base/threads.h"
#include "decoder/graph/sources.h"
#include "hmm/hmm-graph.h"
#include "io/specifier.h"
#include "lang/graph/graph-file.h"
#include "nnet3bin/common/print-transcript.h"
#include "recognizer/folder/decoder-flags.h"
#include "recognizer/folder/graph-folder.h"
#include "wfst/fst-io.h"
#include "wfst/symbol-table.h"

namespace doppio::nnet3bin {
namespace {

class TableDecoder {
 public:
  TableDecoder(const DecodeJob& job, const hmm::TransitionModel& model, float acoustic_scale, const TableScores& scores)
      : job_(job),
        model_(model),
        acoustic_scale_(acoustic_scale),
        scores_(scores),

        tally_(job.input),
        lattices_(job.lattices) {
    if (!job.words.empty()) words_.emplace(job.words);
    if (!job.alignments.empty()) alignments_.emplace(job.alignments);
    if (!job.word_symbol_table.empty()) symbols_ = wfst::ReadSymbolTable(job.word_symbol_table);
  }

  void DecodeWithOneGraph() {
    const SharedGraph shared = ReadGraph();
    for (auto& [key, input] : io::TableReader<Matrix>(job_.input)) Add(key, std::move(input), shared);
  }

  void DecodeWithOwnGraphs() {
    io::TableLookup<Matrix> inputs(job_.input);
    for (const io::TableEntry<Fst>& entry : io::TableReader<Fst>(job_.graph)) {
      const Matrix* input = inputs.Find(entry.key);
      if (input == nullptr || entry.value.empty()) {
        tally_.Skip(entry.key, input == nullptr ? "it has a graph, but is not in " + job_.input : "its graph is empty");
        continue;
      }
      Add(entry.key, *input, WithContext("utterance", entry.key, [&] {
            hmm::CheckGraphMatchesModel(entry.value, model_);
            return Prepare(entry.value);
          }));
    }
    inputs.Close();
  }

  void Finish() {
    Flush();
    scores_.close();
    tally_.RequireSome();
    lattices_.Commit();
    if (words_) words_->Commit();
    if (alignments_) alignments_->Commit();
    Log("Done {} utterances, failed for {}", tally_.done(), tally_.skipped());
    Log("Overall log-likelihood per frame is {:g} over {} frames.", -total_cost_ / static_cast<double>(frames_),
        frames_);
  }

 private:
  using SharedGraph = std::shared_ptr<const decoder::SearchGraph>;
  struct Utterance {
    std::string key;
    std::unique_ptr<decoder::Scorer> scorer;
    SharedGraph graph;
    int32_t frames = 0;
    std::optional<decoder::Decoding> result;
  };

  SharedGraph ReadGraph() const {
    if (!job_.composed) {
      const Fst graph = lang::ReadDecodingGraph(job_.graph, model_, symbols_.value_or(wfst::SymbolTable()));
      return WithContext(job_.graph, [&] { return Prepare(graph); });
    }
    wfst::SymbolTable unused;
    const recognizer::GraphParts parts =
        recognizer::ReadLookAheadGraph(job_.graph, job_.grammar, job_.disambiguation, unused);
    return std::make_shared<decoder::SearchGraph>(
        decoder::ComposedStates(parts.left, parts.right, parts.disambiguation), model_.pdf_of_id());
  }

  SharedGraph Prepare(const Fst& graph) const {
    return std::make_shared<decoder::SearchGraph>(graph, model_.pdf_of_id());
  }

  void Add(const std::string& key, Matrix input, SharedGraph graph) {
    constexpr size_t kUtterancesPerThread = 32;
    constexpr size_t kValuesPerThread = size_t{1} << 24;
    if (input.empty()) return tally_.Skip(key, "it has no frames");
    waiting_values_ += input.values().size();
    std::unique_ptr<decoder::Scorer> scorer =
        WithContext("utterance", key, [&] { return scores_.open(key, std::move(input), tally_); });
    if (!scorer) return;
    batch_.push_back({key, std::move(scorer), std::move(graph)});
    const size_t threads = NumThreads();
    if (threads == 1 || batch_.size() >= kUtterancesPerThread * threads ||
        waiting_values_ >= kValuesPerThread * threads) {
      Flush();
    }
  }

  void Decode(Utterance& utterance) {
    const auto search = searches_.Take(job_.options.search);
    search->Start(*utterance.graph);
    search->Advance(*utterance.scorer);
    utterance.frames = search->NumFrames();
    utterance.result = decoder::FinishDecoding(*search, model_, job_.options, acoustic_scale_);
  }

  void Flush() {
    ParallelForEach(std::ssize(batch_),
                    [&](int64_t i) { WithContext("utterance", batch_[i].key, [&] { Decode(batch_[i]); }); });
    const std::string_view advice = job_.options.allow_partial ? "" : "; try a wider --beam, or --allow-partial";
    for (const Utterance& utterance : batch_) {
      if (utterance.result) {
        Write(utterance.key, *utterance.result);
      } else {
        tally_.Skip(utterance.key,
                    fmt::format("no path through the graph ends after its {} frames{}", utterance.frames, advice));
      }
    }
    batch_.clear();
    waiting_values_ = 0;
  }

  void Write(const std::string& key, const decoder::Decoding& result) {
    if (!result.reached_final_state) Warn("'{}' reached no final state, so its output is partial", key);
    if (result.lattice_beam < job_.options.search.lattice_beam) {
      Warn("--max-mem narrowed the lattice beam of '{}' to {:g}", key, result.lattice_beam);
    }
    lattices_.Write(key, result.lattice);
    if (words_) words_->Write(key, result.best.words);
    if (alignments_) alignments_->Write(key, result.best.alignment);
    if (symbols_) WithContext(job_.word_symbol_table, [&] { PrintTranscript(key, result.best.words, *symbols_); });
    const auto frames = std::ssize(result.best.alignment);
    Log("Log-like per frame for utterance {} is {:g} over {} frames.", key,
        -result.best.cost.Total() / static_cast<float>(frames), frames);
    total_cost_ += result.best.cost.Total();
    frames_ += frames;
    tally_.Done();
  }

  const DecodeJob& job_;
  const hmm::TransitionModel& model_;
  float acoustic_scale_;
  const TableScores& scores_;
  Pool<BeamSearch> searches_;
  std::vector<Utterance> batch_;
  size_t waiting_values_ = 0;

  Tally tally_;
  io::TableWriter<wfst::AnyLattice> lattices_;
  std::optional<io::TableWriter<std::vector<int32_t>>> words_;
  std::optional<io::TableWriter<std::vector<int32_t>>> alignments_;
  std::optional<wfst::SymbolTable> symbols_;
  double total_cost_ = 0;
  int64_t frames_ = 0;
};

}  // namespace

void DecodeJob::Parse(CommandLine& cli, std::string_view input_name) {
  recognizer::Declare(cli, options);
  cli.Add(options.allow_partial, "allow-partial",
          "If no path reaches a final state, take the best of those that do not");
  cli.Add(word_symbol_table, "word-symbol-table", "With this table, each best path is printed on standard error");
  std::vector<std::string*> members{&model, &graph, &input, &lattices, &words, &alignments};
  if (composed) members.insert(members.begin() + 2, {&grammar, &disambiguation});
  const std::vector<std::string> arguments = cli.ParseBetween(
      members.size() - 2, members.size(),
      fmt::format("<model-in> {} <{}> <lattice-wspecifier> [<words-wspecifier> [<alignments-wspecifier>]]",
                  composed ? "<HCLr-fst-in> <Gr-fst-in> <disambig-tids-in>" : "<fst-in|fsts-rspecifier>", input_name));
  for (size_t i = 0; i < arguments.size(); ++i) *members[i] = arguments[i];
}

void DecodeTable(const DecodeJob& job, const hmm::TransitionModel& model, float acoustic_scale,
                 const TableScores& scores) {
  TableDecoder decoder(job, model, acoustic_scale, scores);
  io::IsTableSpecifier(job.graph) ? decoder.DecodeWithOwnGraphs() : decoder.DecodeWithOneGraph();
  decoder.Finish();
}

}  // namespace doppio::nnet3bin
