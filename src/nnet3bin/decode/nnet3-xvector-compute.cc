#include "nnet3/component/fields.h"
#include "nnet3/infer/xvector.h"
#include "nnet3/model/folding.h"
#include "nnet3/model/raw-model.h"
#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/common/network-flags.h"

namespace doppio::nnet3bin {

void Nnet3XvectorCompute(CommandLine& cli) {
  cli.Usage("Writes one embedding for each utterance: the network's output at t = 0, averaged over chunks.",
            "nnet3-xvector-compute --chunk-size=10000 --min-chunk-size=25 extract.raw scp:feats.scp ark:xvectors.ark");
  nnet3::XvectorOptions options;
  cli.Add(options.chunk_size, "chunk-size", "Frames of a chunk; if not positive, an utterance is one chunk");
  cli.Add(options.min_chunk_size, "min-chunk-size", "Shorter chunks are padded to this, or left out").AtMost(kMaxDim);
  cli.Add(options.pad_input, "pad-input", "Pad short chunks by repeating their first and last frames");
  cli.Ignore("acoustic-scale", 1.0F);
  cli.Ignore("frames-per-chunk", 50);
  cli.Ignore("frame-subsampling-factor", 1);
  cli.Ignore("extra-left-context", 0);
  cli.Ignore("extra-right-context", 0);
  cli.Ignore("extra-left-context-initial", -1);
  cli.Ignore("extra-right-context-final", -1);
  cli.Ignore("debug-computation", false);
  cli.Ignore("cache-capacity", 64);
  cli.Ignore("use-shortcut", true);
  IgnoreCompilerCache(cli, "cached-compiler-in");
  cli.Ignore("cached-compiler-out", std::string());
  recognizer::IgnoreCompilerFlags(cli, false);
  AddDeviceFlags(cli, "no");
  const auto [model, features, output] = cli.Parse("nnet-in", "features-rspecifier", "vector-wspecifier");

  Nnet nnet = ReadNnet(model);
  nnet3::CompileForInference(nnet);
  nnet3::XvectorExtractor extractor(nnet, options);
  const auto embed = [&](const std::string&, const Matrix& frames) -> Mapped<Vector> {
    Vector xvector = extractor.Compute(frames);
    if (xvector.empty()) return Skipped{fmt::format("its {} frames are too few", frames.rows())};
    return xvector;
  };
  MapTable<Matrix, Vector>(features, output, "utterance", embed);
}

}  // namespace doppio::nnet3bin
