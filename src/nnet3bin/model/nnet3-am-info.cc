#include "nnet3/model/acoustic-model.h"
#include "nnet3/model/raw-model.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void Nnet3AmInfo(CommandLine& cli) {
  cli.Usage("Describes an acoustic model and its network.", "nnet3-am-info final.mdl");
  const auto [file] = cli.Parse("model-in");
  const auto model = ReadObject<nnet3::AcousticModel>(file);
  WarnUnlessFinite(model.nnet, file);
  Print(nnet3::Info(model));
}

}  // namespace doppio::nnet3bin
