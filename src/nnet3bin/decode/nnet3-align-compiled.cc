#include "decoder/align.h"
#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/decode/network-table.h"
#include "wfst/fst-io.h"

namespace doppio::nnet3bin {
namespace {

Vector FrameScores(const wfst::LatticePath& path, const Matrix& scores, const hmm::TransitionModel& model,
                   float acoustic_scale) {
  Vector values(path.alignment.size());
  for (int32_t t = 0; t < scores.rows(); ++t) values[t] = scores(t, model.Pdf(path.alignment[t])) / acoustic_scale;
  return values;
}

}  // namespace

void Nnet3AlignCompiled(CommandLine& cli) {
  cli.Usage("Aligns features with the graphs of their transcripts, giving a transition-id for each output frame.",
            "nnet3-align-compiled --acoustic-scale=1 --frame-subsampling-factor=3 final.mdl ark:graphs.ark "
            "scp:feats.scp ark:ali.ark");
  nnet3::InferenceOptions options;
  data::IvectorOptions ivectors;
  decoder::AlignOptions align_options;
  std::string frame_scores_table;
  Declare(cli, options);
  Declare(cli, ivectors);
  cli.Add(align_options.beam, "beam", "Paths that cost this much more than the best are dropped").Positive();
  cli.Add(align_options.retry_beam, "retry-beam", "Beam for a second try if no path reaches the end; 0 for none")
      .AtLeast(0);
  cli.Add(align_options.careful, "careful", "Fail rather than stretch a transcript that ends long before its audio");
  cli.Add(align_options.scales.transition, "transition-scale",
          "Scale of the costs of choosing among the ways out of a state");
  cli.Add(align_options.scales.self_loop, "self-loop-scale", "Scale of the costs of staying in a state or leaving it");
  AddDeviceFlags(cli);
  cli.Add(frame_scores_table, "write-per-frame-acoustic-loglikes",
          "Table for the score of each frame on the best path");
  const auto [model_file, graph_table, features, output] =
      cli.Parse("model-in", "graphs-rspecifier", "features-rspecifier", "alignments-wspecifier");
  if (align_options.retry_beam != 0 && align_options.retry_beam <= align_options.beam) {
    Fail("--retry-beam={} must be wider than --beam={}", align_options.retry_beam, align_options.beam);
  }

  NetworkTable network(cli, model_file, options, ivectors);
  const hmm::TransitionModel& model = network.transitions();
  io::TableWriter<std::vector<int32_t>> alignments(output);
  std::optional<io::TableWriter<Vector>> frame_scores;
  if (!frame_scores_table.empty()) frame_scores.emplace(frame_scores_table);
  io::TableLookup<Fst> graphs(graph_table);
  Tally tally(features);
  int64_t retried = 0;
  int64_t frames = 0;
  double cost = 0;
  const auto align = [&](const std::string& key, Matrix input) {
    const Fst* graph = graphs.Find(key);
    if (graph == nullptr || input.empty())
      return tally.Skip(key, input.empty() ? "it has no frames" : "it has no graph");
    const auto scorer = network.Open(key, std::move(input), tally);
    if (!scorer) return;
    const Matrix scores = scorer->Next();
    const decoder::AlignResult result = decoder::Align(*graph, scores, model, align_options);
    retried += result.retried ? 1 : 0;
    if (!result.path) return tally.Skip(key, result.failure);
    alignments.Write(key, result.path->alignment);
    if (frame_scores) frame_scores->Write(key, FrameScores(*result.path, scores, model, options.acoustic_scale));
    cost += result.path->cost.Total() / options.acoustic_scale;
    frames += scores.rows();
    tally.Done();
  };
  for (io::TableEntry<Matrix>& entry : io::TableReader<Matrix>(features)) {
    WithContext("utterance", entry.key, [&] { align(entry.key, std::move(entry.value)); });
  }
  graphs.Close();
  network.Close();
  tally.RequireSome();
  alignments.Commit();
  if (frame_scores) frame_scores->Commit();
  Log("Overall log-likelihood per frame is {:g} over {} frames.", -cost / static_cast<double>(frames), frames);
  Log("Retried {} out of {} utterances.", retried, tally.done() + tally.skipped());
  Log("Done {}, errors on {}", tally.done(), tally.skipped());
}

}  // namespace doppio::nnet3bin
