
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void AliToPost(CommandLine& cli) {
  cli.Usage("Turns alignments into posteriors that give each frame's label the weight 1.",
            "ali-to-post ark:ali.ark ark:post.ark");
  const auto [input, output] = cli.Parse("alignments-rspecifier", "posteriors-wspecifier");

  MapTable<std::vector<int32_t>, io::Posterior>(input, output, "utterance",
                                                [](const std::string&, const auto& alignment) {
                                                  io::Posterior posterior;
                                                  for (const int32_t label : alignment)
                                                    posterior.push_back({{label, 1.0F}});
                                                  return posterior;
                                                });
}

}  // namespace doppio::nnet3bin
