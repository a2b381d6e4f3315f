#include "nnet3/model/acoustic-model.h"
#include "nnet3/model/raw-model.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void Nnet3AmInit(CommandLine& cli) {
  cli.Usage("Joins a transition model, or a tree and a topology, and a network into an acoustic model.",
            "nnet3-am-init 0.trans_mdl final.raw final.mdl");
  bool binary = true;
  cli.Add(binary, "binary", "Write in binary form");
  const std::vector<std::string> files =
      cli.ParseBetween(3, 4, "(<transition-model-in> | <tree-in> <topology-in>) <nnet-in> <model-out>");

  Output output(files.back());
  nnet3::AcousticModel model;
  model.transitions = files.size() == 3
                          ? hmm::ReadTransitionModel(files[0])
                          : hmm::TransitionModel(ReadObject<hmm::Tree>(files[0]), ReadObject<hmm::Topology>(files[1]));
  model.nnet = ReadNnet(files[files.size() - 2]);
  if (model.OutputDim() != model.transitions.NumPdfs()) {
    Warn("The network has {} outputs, but the transition model has {} pdfs", model.OutputDim(),
         model.transitions.NumPdfs());
  }
  output.CommitObject(model, binary);
  Log("Wrote the acoustic model to {}", files.back());
}

}  // namespace doppio::nnet3bin
