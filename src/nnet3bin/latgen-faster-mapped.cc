#include "base/command-line.h"
#include "base/error.h"
#include "base/threads.h"
#include "decoder/decode-table.h"

namespace doppio {
namespace {

class GivenScores final : public Scorer {
 public:
  GivenScores(int32_t pdfs, float scale) : pdfs_(pdfs), scale_(scale) {}

  ScoreTask Prepare(const std::string& /*key*/, Matrix input, Tally& /*tally*/) override {
    if (input.cols() != pdfs_) Fail("there are scores for {} pdfs, but the model has {}", input.cols(), pdfs_);
    for (float& score : input.values()) score *= scale_;
    return [scores = std::move(input)](int64_t /*worker*/) mutable { return std::move(scores); };
  }

 private:
  int32_t pdfs_;
  float scale_;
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

  const TransitionModel model = ReadTransitionModel(job.model);
  GivenScores scorer(model.NumPdfs(), acoustic_scale);
  DecodeTable(job, model, acoustic_scale, scorer);
}

}  // namespace doppio
