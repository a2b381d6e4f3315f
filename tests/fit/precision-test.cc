// The precision and the defaults of a run, from its beginning to its end.

#include "cudamatrix/precision.h"
#include "base/text.h"
#include "support/expect.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

class FitPrecision : public ::testing::Test {
 protected:
  FitPrecision() { WriteToneCorpus(work_, "train", 60, 1); }

  std::string Fit(const std::string& arguments) const { return work_.Run(kFitTones + arguments).err; }

  // Leaves an unfinished run in "broken", and a finished one in "whole".
  void Begin(const std::string& options) const {
    Fit(options + " train whole");
    work_.Run(fmt::format(R"({}{} train broken & pid=$!
        while kill -0 $pid && [[ ! -e broken/checkpoint ]]; do sleep 0.002; done; kill -9 $pid; wait $pid || true
        [[ ! -e broken/final.mdl ]])",
                          kFitTones, options));
  }

  bool EndedAlike() const { return work_.Read("whole/final.mdl") == work_.Read("broken/final.mdl"); }

  Workspace work_;
};

TEST_F(FitPrecision, IsBf16WhereTheProcessorHasIt) {
  const std::string name = HasPrecision(Precision::kBf16) ? "bf16" : "fp32";
  EXPECT_THAT(Fit("--num-epochs=1 train model"), Mentions(", in " + name));
  EXPECT_THAT(work_.Read("model/settings.txt"), Mentions("--precision=" + name + "\n"));
  EXPECT_THAT(work_.Try(kFitTones + "--precision=int8 train other").Errors(), ::testing::ElementsAre(Mentions("int8")));
}

TEST_F(FitPrecision, StaysWhatTheRunBeganWith) {
  Begin("--num-epochs=15 --precision=bf16-emulated");
  EXPECT_THAT(work_.Try(kFitTones + "--num-epochs=15 --precision=fp32 train broken").Errors(),
              ::testing::ElementsAre(Mentions("--precision was 'bf16-emulated' and is now 'fp32'")));
  EXPECT_THAT(Fit("--num-epochs=15 train broken"), Mentions("in bf16-emulated", "Resuming"));
  EXPECT_TRUE(EndedAlike());

  WriteToneCorpus(work_, "test", 10, 2);
  for (const std::string precision : {"fp32", "bf16-emulated", "int8"}) {
    EXPECT_EQ(work_.Run("nnet3-transcribe --precision=" + precision + " broken test").out, work_.Read("test/text"));
  }

  // A run that starts afresh takes nothing from the one that it replaces.
  WriteToneCorpus(work_, "more", 40, 3);
  EXPECT_THAT(Fit("--num-epochs=15 --overwrite more broken"), ::testing::Not(Mentions("emulated")));
}

TEST_F(FitPrecision, IsEmulatedOnAProcessorThatLacksIt) {
  Begin("--num-epochs=15 --precision=bf16-emulated --avx512=false");
  work_.Run("sed -i 's/=bf16-emulated$/=bf16/' broken/checkpoint.txt");
  EXPECT_THAT(Fit("--num-epochs=15 --precision=bf16 --avx512=false train broken"),
              Mentions("the run is in bf16, which this device lacks", "Resuming"));
  EXPECT_TRUE(EndedAlike());
  EXPECT_THAT(work_.Read("broken/settings.txt"), Mentions("--precision=bf16\n"));
}

// The folder is edited to look as if a release with other defaults had begun the run.
TEST_F(FitPrecision, ARunKeepsTheDefaultsThatItBeganWith) {
  Begin("--num-epochs=15 --average=0.5 --initial-learning-rate=0.002");
  EXPECT_THAT(work_.Try(kFitTones + "--num-epochs=15 train broken").Errors(),
              ::testing::ElementsAre(Mentions("--average was '0.5'")));
  work_.Run(R"(sed -i -E '/^the options given/s/--(average|num-epochs|initial-learning-rate) ?//g
      s/^(--num-epochs)=.*/\1=-1/; s/^(--initial-learning-rate)=.*/\1=0/; s/^(the kind of network)=.*/\1=default/' \
      broken/checkpoint.txt)");
  EXPECT_THAT(work_.Run("nnet3-fit --num-threads=1 --frames-per-minibatch=600 train broken").err,
              Mentions("15 epochs", "Resuming"));
  EXPECT_TRUE(EndedAlike());
}

}  // namespace
}  // namespace doppio::testing
