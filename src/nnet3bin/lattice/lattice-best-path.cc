#include "nnet3bin/common/print-transcript.h"
#include "wfst/lattice-io.h"

namespace doppio::nnet3bin {

void LatticeBestPath(CommandLine& cli) {
  cli.Usage("Writes the words and the alignment of each lattice's best path.",
            "lattice-best-path --acoustic-scale=0.1 ark:lat.ark ark,t:words.int ark:ali.ark");
  wfst::LatticeScales scale;
  std::string table;
  cli.Add(scale.acoustic, "acoustic-scale", "Factor for acoustic costs");
  cli.Add(scale.graph, "lm-scale", "Factor for graph costs");
  cli.Add(table, "word-symbol-table", "With this table, each best path is printed on standard error");
  std::vector<std::string> files =
      cli.ParseBetween(1, 3, "<lattice-rspecifier> [<words-wspecifier> [<alignments-wspecifier>]]");
  files.resize(3);

  std::optional<io::TableWriter<std::vector<int32_t>>> words;
  std::optional<io::TableWriter<std::vector<int32_t>>> alignments;
  if (!files[1].empty()) words.emplace(files[1]);
  if (!files[2].empty()) alignments.emplace(files[2]);
  const wfst::SymbolTable symbols = table.empty() ? wfst::SymbolTable() : wfst::ReadSymbolTable(table);
  Tally tally(files[0], "lattices");
  double graph = 0;
  double acoustic = 0;
  double frames = 0;
  for (auto& entry : io::TableReader<wfst::Lattice>(files[0])) {
    wfst::Scale(entry.value, scale);
    const auto path =
        WithContext(files[0] + ": lattice", entry.key, [&] { return wfst::BestPath(std::move(entry.value)); });
    if (!path) {
      tally.Skip(entry.key, "its lattice has no complete path");
      continue;
    }
    Log("For utterance {}, best cost {:g} + {:g} = {:g} over {} frames.", entry.key, path->cost.graph,
        path->cost.acoustic, path->cost.Total(), path->alignment.size());
    if (words) words->Write(entry.key, path->words);
    if (alignments) alignments->Write(entry.key, path->alignment);
    if (!table.empty()) WithContext(table, [&] { PrintTranscript(entry.key, path->words, symbols); });
    graph += path->cost.graph;
    acoustic += path->cost.acoustic;
    frames += static_cast<double>(path->alignment.size());
    tally.Done();
  }
  tally.RequireSome();
  if (words) words->Commit();
  if (alignments) alignments->Commit();
  Log("Overall cost per frame is {:g} = {:g} [graph] + {:g} [acoustic] over {} frames.", (graph + acoustic) / frames,
      graph / frames, acoustic / frames, frames);
  Log("Done {} lattices, failed for {}", tally.done(), tally.skipped());
}

}  // namespace doppio::nnet3bin
