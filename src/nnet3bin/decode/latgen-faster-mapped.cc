#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/decode/decode-table.h"

namespace doppio::nnet3bin {
namespace {

class GivenScores final : public decoder::Scorer {
 public:
  explicit GivenScores(Matrix scores) : scores_(std::move(scores)) {}
  Matrix Next() override { return std::exchange(scores_, {}); }

 private:
  Matrix scores_;
};

}  // namespace

void LatgenFasterMapped(CommandLine& cli) {
  cli.Usage("Decodes matrices of log-likelihoods, with a column for each pdf, into lattices.",
            "latgen-faster-mapped --acoustic-scale=1 final.mdl HCLG.fst ark:output.ark ark:lat.ark");
  DecodeJob job;
  float acoustic_scale = 0.1F;
  cli.Add(acoustic_scale, "acoustic-scale", "What the log-likelihoods are multiplied by; 1 for chain models")
      .AtLeast(0);
  AddThreadsFlag(cli);
  job.Parse(cli, "loglikes-rspecifier");

  const hmm::TransitionModel model = hmm::ReadTransitionModel(job.model);
  const auto open = [&](const std::string&, Matrix scores, Tally&) {
    if (scores.cols() != model.NumPdfs())
      Fail("there are scores for {} pdfs, but the model has {}", scores.cols(), model.NumPdfs());
    for (float& score : scores.values()) score *= acoustic_scale;
    return std::make_unique<GivenScores>(std::move(scores));
  };
  DecodeTable(job, model, acoustic_scale, {open});
}

}  // namespace doppio::nnet3bin
