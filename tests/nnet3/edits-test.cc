#include "nnet3/model/edits.h"

#include "nnet3/model/operations.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/networks.h"

namespace doppio::testing {
namespace {

TEST(Edits, RenameAndPrune) {
  Nnet nnet = NnetFromConfigText("input-node name=input dim=2\n" + Layer("a", "Tanh dim=2", "input") +
                                 Layer("b", "Sigmoid dim=2", "input") +
                                 "dim-range-node name=r input-node=b dim-offset=1 dim=1\n"
                                 "output-node name=output input=a\noutput-node name=output-xent input=r");
  nnet3::ApplyEdits(
      "remove-output-nodes name=output; rename-node old-name=output-xent new-name=output; rename-node old-name=b "
      "new-name=z; remove-orphans",
      nnet);
  EXPECT_EQ(nnet.NumComponents(), 1);
  EXPECT_EQ(nnet.nodes().size(), 4);
  EXPECT_EQ(RunPasses(nnet, SameFrames(1), Matrix(1, 2)).output, Matrix(1, 1, 0.5F));
  EXPECT_THAT(ErrorOf([&] { nnet3::ApplyEdits("set-dropout-proportoin proportion=0", nnet); }),
              Mentions("edits:1", "'set-dropout-proportion'"));
  EXPECT_THAT(ErrorOf([&] { nnet3::ApplyEdits("remove-output-nodes name=*", nnet); }),
              Mentions("no output would remain"));
}

TEST(Edits, SplittingALowRankAffineKeepsItsFunction) {
  Nnet nnet = OneComponent("NaturalGradientAffine input-dim=20 output-dim=30", 20);
  const Matrix input = GaussianMatrix(5, 20, 1);
  const Matrix full = RunPasses(nnet, SameFrames(5), input).output;
  nnet3::ApplyEdits("reduce-rank name=c rank=4", nnet);
  const Matrix reduced = RunPasses(nnet, SameFrames(5), input).output;
  EXPECT_GT(RelativeError(reduced, full), 0.1);
  nnet3::ApplyEdits("apply-svd name=* energy-threshold=0.9999", nnet);
  EXPECT_EQ(NumParameters(nnet), 4 * 20 + 4 * 30 + 30);
  nnet3::ApplyEdits("convert-to-fixed-affine", nnet);
  EXPECT_EQ(NumParameters(nnet), 4 * 20);
  EXPECT_LT(RelativeError(RunPasses(nnet, SameFrames(5), input).output, reduced), 1e-5);
}

}  // namespace
}  // namespace doppio::testing
