// The LF-MMI objective, training, combination and LDA statistics against Kaldi's, on both kinds of supervision.

#include "base/text.h"
#include "oracle/chain-fixture.h"
#include "support/printed.h"

namespace doppio::testing {
namespace {

struct Supervised {
  const char* name;
  const char* folder;
  int32_t num_pdfs;
};

void PrintTo(const Supervised& supervised, std::ostream* out) { *out << supervised.name; }

class ChainTraining : public ChainFixture, public ::testing::WithParamInterface<Supervised> {
 protected:
  void Merge(std::string_view sizes) const {
    work_.RunKaldi(fmt::format("nnet3-chain-merge-egs --minibatch-size={} ark:{}/cegs.ark ark:merged", sizes, folder_));
  }

  // A subsampled TDNN-F without the random choices of training. Tanh, since a rectifier flips on rounding.
  void Initialize() const {
    std::string config = "input-node name=input dim=40\n";
    std::string last = "input";
    const auto add = [&](const std::string& name, const std::string& keys, const std::string& input = "") {
      config += fmt::format("component name={0} type={1}\ncomponent-node name={0} component={0} input={2}\n", name,
                            keys, input.empty() ? last : input);
      last = name;
    };
    const std::string learning = " learning-rate=0.001 max-change=0.75 l2-regularize=0.02 rank-in=6 rank-out=6";
    add("norm0", "BatchNormComponent dim=40");
    add("tdnn1", "TdnnComponent input-dim=40 output-dim=48 time-offsets=-1,0,1" + learning);
    add("tanh1", "TanhComponent dim=48");
    add("norm1", "BatchNormComponent dim=48");
    add("linear2", "TdnnComponent input-dim=48 output-dim=16 time-offsets=-3,0 use-bias=false" + learning);
    add("affine2", "TdnnComponent input-dim=16 output-dim=48 time-offsets=0,3" + learning);
    add("tanh2", "TanhComponent dim=48");
    add("norm2", "BatchNormComponent dim=48");
    add("sum2", "NoOpComponent dim=48", "Sum(Scale(0.66, norm1), norm2)");
    const std::string final =
        fmt::format("NaturalGradientAffineComponent input-dim=48 output-dim={}", GetParam().num_pdfs);
    add("final", final + learning);
    add("final-xent", final + learning, "sum2");
    add("softmax", fmt::format("LogSoftmaxComponent dim={}", GetParam().num_pdfs));
    work_.Write("config", config + "output-node name=output input=final\noutput-node name=output-xent input=softmax\n");
    work_.RunKaldi("nnet3-init config 0.raw");
  }

  // Kaldi's own account of how far two models are apart, for each component.
  std::vector<double> Distances(std::string_view a, std::string_view b) const {
    return NumbersIn(work_
                         .RunKaldi(fmt::format("nnet3-show-progress {} {} 2>&1 | grep 'Parameter differences' | "
                                               "sed 's/.*are//' | tr : ' '",
                                               a, b))
                         .out);
  }

  std::string folder_ = GetParam().folder;
};

TEST_P(ChainTraining, ObjectivesOfKaldisModelMatch) {
  Merge("1:64");
  for (const char* flags :
       {"--leaky-hmm-coefficient=0.1 --xent-regularize=0.1", "--l2-regularize=0.0005 --batchnorm-test-mode=false"}) {
    RunBoth(
        fmt::format("nnet3-chain-compute-prob {0} {1}/final.mdl {1}/den.fst ark:merged 2>&1 | grep Overall | "
                    "sed 's/.*Overall//' | sort > $who.txt",
                    flags, folder_));
    const std::vector<double> kaldi = NumbersIn(work_.Read("kaldi.txt"));
    ASSERT_EQ(kaldi.size(), 4);
    EXPECT_THAT(NumbersIn(work_.Read("ours.txt")), ::testing::Pointwise(::testing::DoubleNear(1e-4), kaldi)) << flags;
  }
}

TEST_P(ChainTraining, ParameterChangeMatches) {
  Merge("2:4");
  Initialize();
  for (const char* flags : {"--leaky-hmm-coefficient=0.1 --xent-regularize=0.1 --l2-regularize=0.0005",
                            "--apply-deriv-weights=false --xent-regularize=0.2 --momentum=0.5"}) {
    RunBoth(fmt::format("nnet3-chain-train --use-gpu=no {} 0.raw {}/den.fst ark:merged $who.raw", flags, folder_));
    const std::vector<double> change = Distances("0.raw", "kaldi.raw");
    const std::vector<double> error = Distances("kaldi.raw", "ours.raw");
    ASSERT_EQ(change.size(), 5);
    ASSERT_EQ(error.size(), 5);
    for (size_t c = 0; c < change.size(); ++c) {
      EXPECT_LT(error[c] / change[c], 1e-3) << "component " << c << " with " << flags;
    }
  }
}

TEST_P(ChainTraining, CombinationMatches) {
  Merge("1:8");
  Initialize();
  work_.Run(
      fmt::format("for i in 1 2 3; do nnet3-copy --learning-rate=0.0$i $((i-1)).raw - |"
                  "nnet3-chain-train --xent-regularize=0.1 - {}/den.fst ark:merged $i.raw; done",
                  folder_));
  RunBoth(
      fmt::format("nnet3-chain-combine --use-gpu=no {0}/den.fst 0.raw 3.raw 2.raw 1.raw ark:merged $who.raw 2>log;"
                  "grep -o 'Combining.*changed.*' log > $who.txt",
                  folder_));
  work_.RunKaldi(
      fmt::format("for who in kaldi ours; do nnet3-chain-compute-prob $who.raw {}/den.fst ark:merged 2>&1 |"
                  "grep -o 'Overall.*' >> $who.txt; done",
                  folder_));
  const std::vector<double> kaldi = NumbersIn(work_.Read("kaldi.txt"));
  ASSERT_EQ(kaldi.size(), 5);
  EXPECT_THAT(NumbersIn(work_.Read("ours.txt")), ::testing::Pointwise(::testing::DoubleNear(1e-4), kaldi));
}

TEST_P(ChainTraining, KaldiTrainsOnOurExamplesAndDenominator) {
  Initialize();
  work_.Run(
      fmt::format("chain-make-den-fst {0}/tree {0}/0.trans_mdl {0}/phone_lm.fst den.fst /dev/null;"
                  "nnet3-chain-merge-egs --minibatch-size=1:8 ark:{0}/cegs.ark ark:merged",
                  folder_));
  RunBoth(
      "nnet3-chain-train --use-gpu=no 0.raw den.fst ark:merged $who.raw 2>&1 | grep -o 'Overall average.*' > $who.txt");
  const std::vector<double> kaldi = NumbersIn(work_.Read("kaldi.txt"));
  ASSERT_EQ(kaldi.size(), 2);
  EXPECT_THAT(NumbersIn(work_.Read("ours.txt")), ::testing::Pointwise(::testing::DoubleNear(1e-4), kaldi));
}

TEST_P(ChainTraining, KaldiDecodesAModelTrainedHere) {
  Initialize();
  work_.Run(
      fmt::format("nnet3-chain-copy-egs --keep-proportion=12 ark:{0}/cegs.ark ark:- |"
                  "nnet3-chain-shuffle-egs ark:- ark:- | nnet3-chain-merge-egs --minibatch-size=8 ark:- ark:- |"
                  "nnet3-chain-train --xent-regularize=0.1 'nnet3-copy --learning-rate=0.004 0.raw - |' "
                  "{0}/den.fst ark:- - | nnet3-am-init {0}/0.trans_mdl - final.mdl",
                  folder_));
  RunBoth(
      fmt::format("nnet3-latgen-faster --frame-subsampling-factor=3 --acoustic-scale=1 --beam=20 --lattice-beam=1 "
                  "--word-symbol-table=an4/words.txt final.mdl {}/HCLG.fst ark:an4/feats10.cmvn.ark ark:/dev/null "
                  "2>&1 | grep -E '^[a-z0-9]+-[a-z0-9]+-b ' | sed 's/\\bOH\\b/O/g' > $who.txt",
                  folder_));
  EXPECT_GT(SplitWords(work_.Read("kaldi.txt")).size(), 30);
  EXPECT_EQ(work_.Read("ours.txt"), work_.Read("kaldi.txt"));
}

INSTANTIATE_TEST_SUITE_P(Supervisions, ChainTraining,
                         ::testing::Values(Supervised{"Constrained", "an4", 264},
                                           Supervised{"FlatStart", "an4/e2e", 312}),
                         [](const auto& info) { return info.param.name; });

using LdaStatistics = ChainFixture;

TEST_F(LdaStatistics, MatchForChainAndFrameLevelExamples) {
  work_.Write("config",
              "input-node name=input dim=40\noutput-node name=output input=Append(Offset(input, -1), input)\n");
  work_.RunKaldi(
      "nnet3-init config init.raw; ali-to-pdf an4/final.mdl ark:an4/ali10.txt ark:- | ali-to-post ark:- ark:post;"
      "subsample-feats --n=3 ark:an4/feats10.cmvn.ark ark:third.ark;"
      "nnet3-get-egs --num-pdfs=264 --num-frames=8 --left-context=1 ark:third.ark ark:post ark:egs;"
      "ali-to-phones --write-lengths an4/final.mdl ark:an4/ali10.txt ark:- |"
      "chain-get-supervision --convert-to-pdfs=false an4/tree an4/0.trans_mdl ark:- ark:sup");
  work_.Run(
      "nnet3-chain-get-egs --num-frames=20 --left-context=1 "
      "--transition-model=an4/0.trans_mdl ark:third.ark ark:sup ark:unconstrained");
  for (const char* command :
       {"nnet3-acc-lda-stats init.raw ark:egs", "nnet3-chain-acc-lda-stats init.raw ark:an4/cegs.ark",
        "nnet3-chain-acc-lda-stats init.raw ark:unconstrained"}) {
    RunBoth(fmt::format("{} $who.acc", command));
    work_.RunKaldi("for who in kaldi ours; do sum-lda-accs --binary=false $who.txt $who.acc; done");
    const std::vector<double> kaldi = NumbersIn(work_.Read("kaldi.txt"));
    EXPECT_GT(kaldi.size(), 264 * 80);
    EXPECT_LT(RelativeError(NumbersIn(work_.Read("ours.txt")), kaldi), 1e-4) << command;
  }
}

}  // namespace
}  // namespace doppio::testing
