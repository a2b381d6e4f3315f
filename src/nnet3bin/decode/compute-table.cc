#include "nnet3bin/decode/compute-table.h"

#include <algorithm>
#include <cmath>

#include "nnet3/model/acoustic-model.h"
#include "nnet3/model/folding.h"
#include "nnet3/model/raw-model.h"
#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/common/network-flags.h"

namespace doppio::nnet3bin {

void ComputeTable(CommandLine& cli, nnet3::InferenceOptions::Chunking chunking) {
  nnet3::InferenceOptions options{.acoustic_scale = 1, .chunking = chunking};
  data::IvectorOptions ivector_options;
  Profiler profiler(cli);
  bool apply_exp = false;
  bool use_priors = false;
  Declare(cli, options);
  Declare(cli, ivector_options);

  AddDeviceFlags(cli);
  cli.Add(apply_exp, "apply-exp", "Write exp() of the output");
  cli.Add(use_priors, "use-priors", "Subtract the log priors of an acoustic model");
  const auto [model_file, features, output] = cli.Parse("nnet-in", "features-rspecifier", "matrix-wspecifier");

  nnet3::AcousticModel model =
      use_priors ? nnet3::ReadAcousticModel(model_file) : nnet3::AcousticModel{.nnet = ReadNnet(model_file)};
  nnet3::CompileForInference(model.nnet);
  nnet3::Inference inference =
      WithContext(model_file, [&] { return nnet3::Inference(model.nnet, options, model.priors); });
  inference.ProfileInto(profiler.profile());
  data::IvectorLookup ivectors(ivector_options);
  io::TableWriter<Matrix> writer(output);
  io::TableReader<Matrix> reader(features);
  Tally tally(features);
  for (const io::TableEntry<Matrix>& entry : reader) {
    const std::optional<feat::Ivectors> found = ivectors.Find(entry.key);
    if (!found || entry.value.empty()) {
      tally.Skip(entry.key, found ? "it has no frames" : "it has no i-vector");
      continue;
    }
    Matrix scores =
        WithContext(reader.origin() + ": utterance", entry.key, [&] { return inference.Compute(entry.value, *found); });
    if (apply_exp) std::for_each(scores.values().begin(), scores.values().end(), [](float& x) { x = std::exp(x); });
    writer.Write(entry.key, scores);
    tally.Done();
  }
  ivectors.Close();
  tally.Finish();
  writer.Commit();
  profiler.Report();
}

}  // namespace doppio::nnet3bin
