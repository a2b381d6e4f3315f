#include "base/command-line.h"
#include "cudamatrix/device.h"
#include "decoder/align.h"
#include "decoder/network-scorer.h"

namespace doppio {

void Nnet3AlignCompiled(CommandLine& cli) {
  cli.Usage("Aligns features with the graphs of their transcripts, giving a transition-id for each output frame.",
            "nnet3-align-compiled --acoustic-scale=1 --frame-subsampling-factor=3 final.mdl ark:graphs.ark "
            "scp:feats.scp ark:ali.ark");
  InferenceOptions options;
  IvectorOptions ivectors;
  AlignOptions align_options;
  std::string frame_scores;
  cli.Add(options);
  cli.Add(ivectors);
  cli.Add(align_options);
  AddDeviceFlags(cli);
  cli.Add(frame_scores, "write-per-frame-acoustic-loglikes", "Table for the score of each frame on the best path");
  const auto [model, graphs, features, alignments] =
      cli.Parse("model-in", "graphs-rspecifier", "features-rspecifier", "alignments-wspecifier");

  NetworkScorer scorer(model, options, ivectors);
  AlignTable({align_options, graphs, features, alignments, frame_scores}, scorer.transitions(), options.acoustic_scale,
             scorer);
}

}  // namespace doppio
