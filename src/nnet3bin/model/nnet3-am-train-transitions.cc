#include "hmm/transition-training.h"
#include "nnet3/model/acoustic-model.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void Nnet3AmTrainTransitions(CommandLine& cli) {
  cli.Usage("Estimates an acoustic model's transition probabilities and priors from alignments.",
            "nnet3-am-train-transitions 0.mdl ark:ali.ark 1.mdl");
  hmm::TransitionUpdateOptions options;
  bool binary = true;
  bool set_priors = true;
  float prior_floor = 5e-6F;
  cli.Add(options.floor, "transition-floor", "Least probability of a transition").Above(0).Below(1);
  cli.Add(options.min_count, "transition-min-count", "A state with fewer frames keeps its probabilities").AtLeast(0);
  cli.Add(options.share_for_pdfs, "share-for-pdfs", "Pool the counts of all states that have the same pdf");
  cli.Add(binary, "binary", "Write in binary form");
  cli.Add(set_priors, "set-priors", "Also set the priors, to each pdf's share of the frames");
  cli.Add(prior_floor, "prior-floor", "Least prior").Positive();
  const auto [input, alignments, output_name] = cli.Parse("model-in", "alignments-rspecifier", "model-out");

  nnet3::AcousticModel model = nnet3::ReadAcousticModel(input);
  Output output(output_name);
  std::vector<double> counts(model.transitions.NumTransitionIds() + 1);
  Tally tally(alignments, "alignments");
  for (const auto& entry : io::TableReader<std::vector<int32_t>>(alignments)) {
    WithContext(alignments + ": utterance", entry.key, [&] { model.transitions.CheckIds(entry.value); });
    for (const int32_t id : entry.value) ++counts[id];
    tally.Done();
  }
  tally.Finish();
  hmm::UpdateTransitions(model.transitions, counts, options);
  if (set_priors) model.priors = hmm::EstimatePriors(model.transitions, counts, prior_floor);
  output.CommitObject(model, binary);
}

}  // namespace doppio::nnet3bin
