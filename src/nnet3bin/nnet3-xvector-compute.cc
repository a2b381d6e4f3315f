#include "base/command-line.h"
#include "base/error.h"
#include "cudamatrix/device.h"
#include "io/map-table.h"
#include "nnet3/model/operations.h"
#include "nnet3/model/raw-model.h"
#include "nnet3/model/xvector.h"

namespace doppio {

void Nnet3XvectorCompute(CommandLine& cli) {
  cli.Usage("Writes one embedding for each utterance: the network's output at t = 0, averaged over chunks.",
            "nnet3-xvector-compute --chunk-size=10000 --min-chunk-size=25 extract.raw scp:feats.scp ark:xvectors.ark");
  XvectorOptions options;
  cli.Add(options);
  AddDeviceFlags(cli, "no");
  const auto [model, features, output] = cli.Parse("nnet-in", "features-rspecifier", "vector-wspecifier");

  Nnet nnet = ReadNnet(model);
  PrepareForTest(nnet);
  XvectorExtractor extractor(nnet, options);
  const auto embed = [&](const std::string&, const Matrix& frames) -> Mapped<Vector> {
    Vector xvector = extractor.Compute(frames);
    if (xvector.empty()) return Skipped{fmt::format("its {} frames are too few", frames.rows())};
    return xvector;
  };
  MapTable<Matrix, Vector>(features, output, "utterance", embed);
}

}  // namespace doppio
