#include "nnet3/model/acoustic-model.h"
#include "nnet3/model/operations.h"
#include "nnet3/model/raw-model.h"
#include "nnet3bin/model/edit-flags.h"

namespace doppio::nnet3bin {

void Nnet3AmCopy(CommandLine& cli) {
  cli.Usage("Copies an acoustic model, and can change its network or write that alone.",
            "nnet3-am-copy --raw=true --learning-rate=0.001 7.mdl -");
  bool binary = true;
  cli.Add(binary, "binary", "Write in binary form");
  nnet3::EditOptions options;
  bool raw = false;
  std::string new_nnet;
  Declare(cli, options);
  cli.Add(raw, "raw", "Write only the network");
  cli.Add(new_nnet, "set-raw-nnet", "A network to put in place of the model's, before anything else");
  bool repeated_to_block = false;
  cli.Add(repeated_to_block, "convert-repeated-to-block", "Give each block of a repeated affine its own parameters");
  const auto [in, out] = cli.Parse("model-in", "model-out");

  Output output(out);
  auto model = ReadObject<nnet3::AcousticModel>(in);
  if (!new_nnet.empty()) model.nnet = ReadObject<Nnet>(new_nnet);
  WarnUnlessFinite(model.nnet, new_nnet.empty() ? in : new_nnet);
  if (repeated_to_block) ConvertRepeatedToBlock(model.nnet);
  options.ApplyTo(model.nnet);
  if (raw) {
    output.CommitObject(model.nnet, binary);
  } else {
    if (!model.priors.empty() && std::ssize(model.priors) != model.OutputDim()) {
      Warn("Dropping the {} priors, since the network now has {} outputs", model.priors.size(), model.OutputDim());
      model.priors.clear();
    }
    output.CommitObject(model, binary);
  }
  Log("Copied the model from {} to {}", in, out);
}

}  // namespace doppio::nnet3bin
