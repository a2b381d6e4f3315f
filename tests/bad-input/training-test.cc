// Training, frame by frame and with LF-MMI.

#include <cmath>

#include "bad-input/fixture.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/toy-chain.h"
#include "train/chain/chain-example.h"

namespace doppio::testing {
namespace {

class TrainingRow : public BadInput {
 protected:
  static std::string Train(const std::string& table) { return "nnet3-train net.raw " + table + " result"; }
  static std::string TrainChain(const std::string& table, const std::string& den_fst = "den.fst") {
    return "nnet3-chain-train chain.raw " + den_fst + " " + table + " result";
  }

  void MakeChainModel(int32_t outputs, const std::string& type = "AffineComponent",
                      const std::string& rate = "0.001") const {
    MakeModel(fmt::format(R"(input-node name=input dim=4
component name=hidden type={0} input-dim=12 output-dim=6 learning-rate={2}
component-node name=hidden component=hidden input=Append(Offset(input, -1), input, Offset(input, 1))
component name=final type={0} input-dim=6 output-dim={1} learning-rate={2}
component-node name=final component=final input=hidden
output-node name=output input=final)",
                          type, outputs, rate),
              "chain.raw");
  }

  // "chain.merged" has 8 minibatches.
  void MakeChainExamples(int32_t outputs = 8) const {
    MakeToyChainExamples(work_);
    work_.Run("nnet3-chain-merge-egs --minibatch-size=8 ark:cegs ark:chain.merged");
    MakeChainModel(outputs);
  }

  static NnetIo& InputOf(Example& example) { return example.io[0]; }
  static NnetIo& InputOf(train::ChainExample& example) { return example.inputs[0]; }

  // Copies minibatches to "odd.egs", with this value in the input of one.
  template <typename AnyExample>
  void Spoil(const std::string& archive, const std::string& key, float value) const {
    auto minibatches = ReadTable<AnyExample>("ark:" + work_.Path(archive));
    GeneralMatrix& input = InputOf(minibatches.at(key)).features;
    Matrix frames = input.ToDense();
    frames(5, 1) = value;
    input = frames;
    WriteTable("ark:" + work_.Path("odd.egs"), minibatches);
  }
};

TEST_F(TrainingRow, NanInTheExamples) {
  MakeExamples();
  MakeModel(Replaced(kNetwork, "-1,0,1", "-1,0,1 use-natural-gradient=false"));
  Spoil<Example>("merged", "merged-3-2", NAN);
  Refused(Train("ark:odd.egs"), {"odd.egs", "minibatch 'merged-3-2'", "input 'input'", "NaN at frame 5, column 1"});
  MakeChainExamples();
  Spoil<train::ChainExample>("chain.merged", "merged-3-8", NAN);
  Refused(TrainChain("ark:odd.egs"),
          {"odd.egs", "minibatch 'merged-3-8'", "input 'input'", "NaN at frame 5, column 1"});
}

TEST_F(TrainingRow, NaturalGradientMeetsHugeValuesOrDiverges) {
  MakeExamples();
  MakeModel(Replaced(kNetwork, "=AffineComponent", "=NaturalGradientAffineComponent"));
  Spoil<Example>("merged", "merged-3-2", NAN);
  Refused(Train("ark:odd.egs"), {"minibatch 'merged-3-2'", "input 'input'", "NaN"});
  Spoil<Example>("merged", "merged-3-2", 1e30F);
  Refused(Train("ark:odd.egs"), {"minibatch 'merged-3-2'", "component '", "likely cause is the input", "1e+30"});
  const Facts diverged{"minibatch 'merged-", "component '", "lower the learning rate"};
  work_.Run("nnet3-copy --learning-rate=1e12 net.raw net.raw");
  Refused(Train("ark:merged").insert(12, "--max-param-change=0 "), diverged);

  MakeChainExamples();
  MakeChainModel(8, "NaturalGradientAffineComponent");
  Spoil<train::ChainExample>("chain.merged", "merged-3-8", 1e30F);
  Refused(TrainChain("ark:odd.egs"), {"minibatch 'merged-3-8'", "component '", "likely cause is the input"});
  MakeChainModel(8, "NaturalGradientAffineComponent", "1e12");
  Refused(TrainChain("ark:chain.merged").insert(18, "--max-param-change=0 "), diverged);
}

TEST_F(TrainingRow, TooLittleContext) {
  MakeExamples();
  work_.Run(kGetEgs + "--left-context=1 --right-context=0 ark:feats.ark ark:labels ark:narrow.egs");
  Refused(Train("ark:narrow.egs"), {"narrow.egs", "needs 2 frames on the left and 1 on the right", "has 1 and 0"});
  MakeModel(R"(input-node name=input dim=5
component name=sums type=StatisticsExtractionComponent input-dim=5
component-node name=sums component=sums input=Sum(Offset(input, -15), Offset(input, 15))
component name=pool type=StatisticsPoolingComponent input-dim=11 left-context=0 right-context=1000
component-node name=pool component=pool input=sums
output-node name=output input=pool)");
  Refused("nnet3-xvector-compute --min-chunk-size=1 net.raw ark:feats.ark ark:result",
          {"feats.ark", "'u1'", "has 20 frames", "at least 31"});
}

TEST_F(TrainingRow, NoExamples) {
  MakeModel();
  MakeChainExamples();
  work_.Write("none.egs", "");
  Refused(Train("ark:none.egs"), {"none.egs", "no examples"});
  Refused(TrainChain("ark,bg:none.egs"), {"none.egs", "no examples"});
}

TEST_F(TrainingRow, FewerExamplesThanAMinibatch) {
  MakeExamples();
  const std::string command = Train("'ark,bg:nnet3-merge-egs --minibatch-size=64 ark:egs ark:- |'");
  ExpectRefusalBy(work_, "nnet3-merge-egs", command, {"nothing was written", "20 examples", "--minibatch-size=64"});
  ExpectRefusalBy(work_, "nnet3-train", command, {"nnet3-merge-egs", "exit status 1"});
}

TEST_F(TrainingRow, ExamplesCutShort) {
  MakeExamples();
  MakeChainExamples();
  work_.Run("head -c -50 merged >cut.egs; head -c -50 chain.merged >cut.cegs");
  for (const std::string options : {"ark:", "ark,bg:"}) {
    Refused(Train(options + "cut.egs"), {"cut.egs", "truncated"});
    Refused(TrainChain(options + "cut.cegs"), {"cut.cegs", "truncated"});
  }
}

TEST_F(TrainingRow, MissingOrUnsuitableInputs) {
  MakeExamples();
  MakeChainExamples();
  Refused(Train("ark:gone.egs"), {"gone.egs", "No such file or directory"});
  Refused(TrainChain("ark:merged"), {"merged", "frame-level examples", "chain examples are needed"});
  Refused(TrainChain("ark:chain.merged").insert(18, "--xent-regularize=0.1 "), {"no output called 'output-xent'"});
  Refused(TrainChain("ark:chain.merged", "gone.fst"), {"gone.fst", "No such file or directory"});
  work_.Run("head -c 100 den.fst >cut.fst");
  Refused(TrainChain("ark:chain.merged", "cut.fst"), {"cut.fst", "truncated"});
}

TEST_F(TrainingRow, FewerOutputsThanTheGraphHasPdfs) {
  MakeChainExamples(5);
  Refused(TrainChain("ark:chain.merged"), {"'merged-0-8'", "5 outputs", "denominator graph has 8 pdfs"});
}

TEST_F(TrainingRow, MoreOutputsThanTheExamplesHavePdfs) {
  MakeChainExamples(11);
  Refused(TrainChain("ark:chain.merged"), {"'merged-0-8'", "11 outputs", "examples have 8 pdfs"});
}

TEST_F(TrainingRow, WrongDenominatorGraph) {
  MakeChainExamples();
  Refused(TrainChain("ark:chain.merged", "norm.fst"), {"norm.fst", "normalization"});
  Refused(TrainChain("ark:chain.merged", "lang/L.fst"), {"lang/L.fst", "not a denominator graph"});
  work_.Write("silence", "u 1 1 1 1\n");
  work_.Run("chain-est-phone-lm ark:silence other.lm; chain-make-den-fst tree trans other.lm other.fst /dev/null");
  Refused(TrainChain("ark:chain.merged", "other.fst"), {"denominator graph accepts none"});

  // Four words cannot be said in two frames.
  auto examples = ReadTable<train::ChainExample>("ark:" + work_.Path("cegs"));
  train::ChainOutput& output = examples.at("u110").outputs[0];
  output.supervision.sequences[0].num_frames = 2;
  output.deriv_weights.clear();
  WriteTable("ark:" + work_.Path("one-bad.cegs"), examples);
  ExpectWarning(Warned(TrainChain("ark:one-bad.cegs"), {"'u110'", "no path"}).err, {"Left out 1 of 64"});
  WriteTable<train::ChainExample>("ark:" + work_.Path("all-bad.cegs"), {{"u110", examples.at("u110")}});
  Refused(TrainChain("ark:all-bad.cegs"), {"all-bad.cegs", "no minibatch could be scored", "no path"});
}

}  // namespace
}  // namespace doppio::testing
