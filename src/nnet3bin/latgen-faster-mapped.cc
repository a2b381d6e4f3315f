#include "base/command-line.h"
#include "base/error.h"
#include "base/threads.h"
#include "decoder/decode-table.h"

namespace doppio {

void LatgenFasterMapped(CommandLine& cli) {
  cli.Usage("Decodes matrices of log-likelihoods, with a column for each pdf, into lattices.",
            "latgen-faster-mapped --acoustic-scale=1 final.mdl HCLG.fst ark:output.ark ark:lat.ark");
  DecodeJob job;
  float acoustic_scale = 0.1F;
  cli.Add(acoustic_scale, "acoustic-scale", "What the log-likelihoods are multiplied by; 1 for chain models")
      .AtLeast(0);
  AddThreadsFlag(cli);
  job.Parse(cli, "loglikes-rspecifier");

  const TransitionModel model = ReadTransitionModel(job.model);
  DecodeTable(job, model, acoustic_scale, [&](const std::string& /*key*/, Matrix scores, Tally& /*tally*/) {
    if (scores.cols() != model.NumPdfs()) {
      Fail("there are scores for {} pdfs, but {} has {}", scores.cols(), job.model, model.NumPdfs());
    }
    for (float& score : scores.values()) score *= acoustic_scale;
    return std::optional(std::move(scores));
  });
}

}  // namespace doppio
