// Kaldi's binaries accept the networks of nnet3-xconfig, and show and compute them as we do.

#include "oracle/nnet-fixture.h"

namespace doppio::testing {
namespace {

class XconfigLayer : public AgainstKaldi, public ::testing::WithParamInterface<std::string> {};

TEST_P(XconfigLayer, InitializesShowsAndComputesAlike) {
  work_.Write("net.xconfig", fmt::format("input name=input dim=20\n{} name=l\noutput-layer name=output dim=30 "
                                         "param-stddev=0.3\n",
                                         GetParam()));
  Init(work_.Run("nnet3-xconfig net.xconfig -").out);
  CompareFiles();
  TdnnfShape{.strides = {7}}.WriteMinibatches(work_.Path("egs.ark"), 2, 4, 6);
  work_.Run("nnet3-train 0.raw ark:egs.ark trained.raw");  // For batch norm's statistics.
  CompareInfoText("nnet3-info trained.raw");
  WriteFeatures(20);
  EXPECT_LT(OutputError("--frames-per-chunk=42 --extra-left-context=4", "trained.raw"), 1e-4);
}

INSTANTIATE_TEST_SUITE_P(
    Types, XconfigLayer,
    ::testing::Values("gru-layer cell-dim=12", "pgru-layer cell-dim=12 delay=-3",
                      "norm-opgru-layer cell-dim=12 dropout-proportion=0.1",
                      "fast-norm-pgru-layer cell-dim=12 dropout-proportion=0.1", "fast-opgru-layer cell-dim=12",
                      "lstmb-layer cell-dim=12 bottleneck-dim=5 self-scale=2 decay-time=20 delay=-3",
                      "res-block height=5 num-filters=4 num-bottleneck-filters=2 bypass-source=batchnorm",
                      "res2-block height-in=10 height-out=5 num-filters=3 time-period=2",
                      "channel-average-layer dim=4"));

}  // namespace
}  // namespace doppio::testing
