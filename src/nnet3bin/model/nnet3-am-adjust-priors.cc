#include "nnet3/model/acoustic-model.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void Nnet3AmAdjustPriors(CommandLine& cli) {
  cli.Usage("Sets an acoustic model's priors from a vector of counts or summed posteriors.",
            "nnet3-am-adjust-priors combined.mdl post.vec final.mdl");
  bool binary = true;
  cli.Add(binary, "binary", "Write in binary form");
  float floor = 1e-15F;
  cli.Add(floor, "prior-floor", "The least prior, so that a pdf without counts has a finite score").AtLeast(0);
  const auto [in, counts_file, out] = cli.Parse("model-in", "vector-in", "model-out");

  Output output(out);
  nnet3::AcousticModel model = nnet3::ReadAcousticModel(in);
  const auto counts = ReadObject<DoubleVector>(counts_file);
  WithContext(counts_file, [&] { model.SetPriors(counts, floor); });
  output.CommitObject(model, binary);
  Log("Wrote the model to {}", out);
}

}  // namespace doppio::nnet3bin
