// nnet3-fit under mpirun.

#include "base/text.h"
#include "support/expect.h"
#include "support/mpi.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

class FitOnRanks : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!HaveMpi(work_)) GTEST_SKIP() << "it needs Open MPI";
    WriteToneCorpus(work_, "train", 70, 1);
    WriteToneCorpus(work_, "test", 10, 2);
  }

  const Workspace work_;
};

TEST_F(FitOnRanks, AKilledRunResumesOnOtherNumbersOfRanksAndInEitherMode) {
  const std::string options = " --num-epochs=20 --realign-at=0.3 --average=0.2 train model";
  const auto kill_a_rank_after = [&](int ranks, std::string_view mode, std::string_view line) {
    const CommandResult result = work_.Try(fmt::format(R"(
        : >log; {}bash -c 'echo $$ >pid.$OMPI_COMM_WORLD_RANK; exec {}--distributed={}{}' 2>log & job=$!
        while kill -0 $job && ! grep -A9 '{}' log | grep -q '^epoch'; do sleep 0.005; done
        kill -9 $(<pid.1); wait $job)",
                                                       Mpirun(ranks), kFitTones, mode, options, line));
    EXPECT_EQ(result.status, 137) << work_.Read("log");
  };
  kill_a_rank_after(2, "average", "^Ranks");
  kill_a_rank_after(3, "allreduce", "clustered a tree");
  EXPECT_THAT(work_.Read("log"), Mentions("3, by allreduce", "Resuming from epoch", "Aligned 68 of 68"));
  EXPECT_THAT(work_.Run(kFitTones + options).err, Mentions("Resuming from epoch"));
  EXPECT_EQ(work_.Run("nnet3-transcribe model test").out, work_.Read("test/text"));
}

TEST_F(FitOnRanks, EachReadsOnlyItsShareOfTheAudio) {
  work_.Run(R"(sed -i -E 's/^([^ ]+) (.*)/\1 echo \1 >>read.$OMPI_COMM_WORLD_RANK; cat \2 |/' train/wav.scp)");
  const std::string options = "--run-commands --num-epochs=3 --num-valid-utts=0 train ";
  work_.Run(kFitTones + options + "one");
  work_.Run(Mpirun(2) + kFitTones + "--distributed=allreduce " + options + "two");
  const auto reads = [&](const std::string& name) { return std::ssize(SplitWords(work_.Read(name))); };
  EXPECT_GT(reads("read.1"), 100);
  EXPECT_LT(reads("read.0") + reads("read.1"), reads("read.") * 11 / 10);  // Both read a minibatch of one.
  EXPECT_EQ(work_.Read("two/settings.txt"), work_.Read("one/settings.txt"));
}

}  // namespace
}  // namespace doppio::testing
