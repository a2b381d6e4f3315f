#include "base/command-line.h"
#include "cudamatrix/device.h"
#include "train/example-outputs.h"

namespace doppio {

void Nnet3ComputeFromEgs(CommandLine& cli) {
  cli.Usage(
      "Writes a network's output for each example. Normalization and dropout stay in the mode that the file gives.",
      "nnet3-compute-from-egs --apply-exp=true final.raw ark:egs.ark ark:posteriors.ark");
  ExampleOutputOptions options;
  cli.Add(options);
  AddDeviceFlags(cli);
  cli.Ignore("binary", true);
  const auto [model, examples, output] = cli.Parse("nnet-in", "egs-rspecifier", "matrix-wspecifier");
  WriteExampleOutputs(options, model, examples, output);
}

}  // namespace doppio
