#include "hmm/transition-model.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void AliToPdf(CommandLine& cli) {
  cli.Usage("Replaces the transition-ids of alignments by their pdfs.", "ali-to-pdf final.mdl ark:ali.ark ark,t:-");
  const auto [model_name, input, output] = cli.Parse("model-in", "alignments-rspecifier", "pdfs-wspecifier");

  const hmm::TransitionModel model = hmm::ReadTransitionModel(model_name);
  MapTable<std::vector<int32_t>>(input, output, "utterance", [&](const std::string&, std::vector<int32_t>& ids) {
    model.CheckIds(ids);
    for (int32_t& id : ids) id = model.Pdf(id);
    return std::move(ids);
  });
}

}  // namespace doppio::nnet3bin
