#include "base/command-line.h"
#include "base/error.h"
#include "cudamatrix/device.h"
#include "io/table.h"
#include "io/tally.h"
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
  TableWriter<Vector> writer(output);
  TableReader<Matrix> reader(features);
  Tally tally(features);
  for (const TableEntry<Matrix>& entry : reader) {
    const Vector xvector =
        WithContext(reader.origin() + ": utterance", entry.key, [&] { return extractor.Compute(entry.value); });
    if (xvector.empty()) {
      tally.Skip(entry.key, fmt::format("its {} frames are too few", entry.value.rows()));
      continue;
    }
    writer.Write(entry.key, xvector);
    tally.Done();
  }
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio
