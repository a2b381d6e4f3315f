// The training tools under mpirun, against one process.

#include <regex>

#include "io/table.h"
#include "support/expect.h"
#include "support/mpi.h"
#include "support/networks.h"
#include "support/printed.h"
#include "support/toy-chain.h"
#include "train/example.h"

namespace doppio::testing {
namespace {

std::string WithoutNaturalGradient(std::string config) {
  config = std::regex_replace(config, std::regex("type=NaturalGradient"), "type=");
  config = std::regex_replace(config, std::regex("type=Linear"), "type=Affine");
  return std::regex_replace(config, std::regex("type=TdnnComponent"), "$& use-natural-gradient=false");
}

class OnRanks : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!HaveMpi(work_)) GTEST_SKIP() << "it needs Open MPI";
  }

  Nnet Model(const std::string& name) const { return ReadNnet(work_.Path(name)); }

  void Init(const std::string& config) const {
    work_.Write("config", config);
    work_.Run("nnet3-init config 0.raw");
  }

  Vector Change(const std::string& name) const { return ParameterChange(Model("0.raw"), Model(name)); }

  DoubleVector Statistics(const std::string& name) const {
    Nnet nnet = Model(name);
    std::vector<Statistic*> list;
    for (int32_t i = 0; i < nnet.NumComponents(); ++i) nnet.component(i).ListStatistics(list);
    DoubleVector values;
    for (const Statistic* statistic : list) {
      for (const double sum : Download(statistic->sums.View())) values.push_back(sum);
      values.push_back(statistic->count);
    }
    return values;
  }

  void ExpectSameAsOneProcess(const std::string& tool, const std::string& arguments) const {
    const std::string alone = work_.Run(fmt::format("{} --use-gpu=no {} 1.raw", tool, arguments)).err;
    for (const int ranks : {2, 3}) {
      SCOPED_TRACE(fmt::format("{} ranks, {}", ranks, arguments));
      const std::string log =
          work_.Run(fmt::format("{}{} --use-gpu=no --distributed=allreduce {} n.raw", Mpirun(ranks), tool, arguments))
              .err;
      const double error = RelativeError(Change("n.raw"), Change("1.raw"));
      RecordProperty(fmt::format("change_on_{}", ranks), fmt::format("{:.1e}", error));
      EXPECT_LT(error, 1e-4);
      EXPECT_LT(RelativeError(Statistics("n.raw"), Statistics("1.raw")), 1e-4);
      EXPECT_NEAR(NumberAfter(log, "log-prob-per-frame="), NumberAfter(alone, "log-prob-per-frame="), 1e-4);
      EXPECT_EQ(log.find("Wrote the model"), log.rfind("Wrote the model"));
    }
  }

  // Minibatches of 7, which neither 2 nor 3 divides, and last ones that leave ranks idle.
  void WriteUnevenMinibatches() const {
    shape_.WriteMinibatches(work_.Path("7.ark"), 6, 7, 10);
    shape_.WriteMinibatches(work_.Path("2.ark"), 1, 2, 10);
    shape_.WriteMinibatches(work_.Path("1.ark"), 1, 1, 10);
    work_.Run("cat 7.ark 2.ark 1.ark >egs.ark");
  }

  // The job must end by itself, and leave the old model.
  std::string Failure(const std::string& command) const {
    work_.Write("old.raw", "the old model");
    const CommandResult result = work_.Try(command);
    EXPECT_THAT(result.status, ::testing::Not(::testing::AnyOf(0, 124))) << result.err;
    EXPECT_EQ(work_.Read("old.raw"), "the old model");
    return result.err + result.out;
  }

  // Rank 1 reads from this command.
  std::string FailureOfRankOne(const std::string& flags, const std::string& source) const {
    Init(shape_.Config());
    WriteUnevenMinibatches();
    work_.Write("examples", fmt::format("if ((OMPI_COMM_WORLD_RANK == 1)); then {}; else cat egs.ark; fi", source));
    return Failure(fmt::format(
        "{}bash -c 'export TRAINER=$$; exec nnet3-train --use-gpu=no {} 0.raw \"ark:bash examples |\" old.raw'",
        Mpirun(3), flags));
  }

  const Workspace work_;
  TdnnfShape shape_{.nonlinearity = "Tanh self-repair-scale=0.01 self-repair-lower-threshold=0.7",
                    .linear_keys = "orthonormal-constraint=-1"};
};

TEST_F(OnRanks, AllreduceMatchesOneProcessWithMomentumAndSelfRepair) {
  Init(WithoutNaturalGradient(shape_.Config()));
  WriteUnevenMinibatches();
  ExpectSameAsOneProcess("nnet3-train", "--momentum=0.5 0.raw ark:egs.ark");
}

TEST_F(OnRanks, AllreduceMatchesItWithMuon) {
  shape_.strides = {1, 3};
  Init(WithoutNaturalGradient(shape_.Config()));
  WriteUnevenMinibatches();
  ExpectSameAsOneProcess("nnet3-train", "--muon-factor=2 0.raw ark:egs.ark");
}

TEST_F(OnRanks, AllreduceMatchesItWithNaturalGradient) {
  shape_.strides = {1, 3};
  shape_.trained_keys = "max-change=0.75 learning-rate=0.0005 rank-in=6 rank-out=8";
  Init(shape_.Config());
  WriteUnevenMinibatches();
  ExpectSameAsOneProcess("nnet3-train", "0.raw 'ark:cat egs.ark egs.ark |'");
}

TEST_F(OnRanks, AllreduceMatchesItWithFusedRenormalizationAndBackstitch) {
  shape_.strides = {1, 3};
  shape_.nonlinearity = "RectifiedLinear self-repair-scale=0.01 self-repair-lower-threshold=0.45";
  shape_.norm = "BatchRenorm warmup-minibatches=1 ramp-minibatches=2 r-max=1.2 d-max=0.3";
  Init(WithoutNaturalGradient(shape_.Config()));
  WriteUnevenMinibatches();
  ExpectSameAsOneProcess("nnet3-train",
                         "--backstitch-training-scale=0.3 --backstitch-training-interval=2 0.raw ark:egs.ark");
}

TEST_F(OnRanks, AllreduceMatchesItInARecurrenceOfUnequalLengths) {
  const std::string layers =
      Layer("front", "BatchNorm dim=20", "input") +
      Layer("h", "Affine input-dim=40 output-dim=20 learning-rate=0.002", "Append(front, IfDefined(Offset(cut, -1)))") +
      Layer("tanh", "Tanh dim=20", "h") +
      Layer("cut", "BackpropTruncation dim=20 zeroing-threshold=0.01 zeroing-interval=4", "tanh") +
      Layer("norm", "BatchNorm dim=20", "tanh") + Layer("final", "Affine input-dim=20 output-dim=30", "norm") +
      Layer("softmax", "LogSoftmax dim=30", "final");
  Init("input-node name=input dim=20\n" + layers + "output-node name=output input=softmax");
  TdnnfShape{.strides = {}}.WriteMinibatches(work_.Path("even.ark"), 4, 5, 10);
  io::TableWriter<Example> writer("ark:" + work_.Path("egs.ark"));
  for (auto& [key, example] : io::TableReader<Example>("ark:" + work_.Path("even.ark"))) {
    for (NnetIo& io : example.io) {  // Sequence n loses n outputs.
      std::vector<int32_t> rows;
      const std::vector<Index> all = std::exchange(io.indexes, {});
      for (int32_t row = 0; row < std::ssize(all); ++row) {
        if (all[row].t > 28 - 3 * all[row].n) continue;
        rows.push_back(row);
        io.indexes.push_back(all[row]);
      }
      io.features = io.features.SelectRows(rows);
    }
    writer.Write(key, example);
  }
  writer.Commit();
  // Derivatives' statistics are always taken at the first step back, and that is another frame in a shorter shard.
  ExpectSameAsOneProcess("nnet3-train", "--fixed-coins=stats,deriv-stats 0.raw ark:egs.ark");
}

TEST_F(OnRanks, AllreduceMatchesItInChainTraining) {
  MakeToyChainExamples(work_);
  Init("input-node name=input dim=4\n" +
       Layer("a", "Tdnn input-dim=4 output-dim=16 time-offsets=-1,0,1 use-natural-gradient=false learning-rate=0.005",
             "input") +
       Layer("b", "Tanh dim=16", "a") + Layer("c", "BatchNorm dim=16", "b") +
       Layer("d", "Affine input-dim=16 output-dim=8 learning-rate=0.005 max-change=0.1", "c") +
       "output-node name=output input=d");
  work_.Run("nnet3-chain-merge-egs --minibatch-size=1:7 ark:cegs ark:merged");
  ExpectSameAsOneProcess("nnet3-chain-train", "--l2-regularize=0.01 0.raw den.fst ark:merged");
}

TEST_F(OnRanks, AveragingMatchesSeparateJobsAndNnet3Average) {
  shape_.norm = "BatchRenorm";
  shape_.nonlinearity = "Tanh";
  shape_.linear_keys = "";
  Init(shape_.Config());
  shape_.WriteMinibatches(work_.Path("a.ark"), 1, 12, 10);
  shape_.WriteMinibatches(work_.Path("b.ark"), 1, 3, 7);
  const std::string train = "nnet3-train --use-gpu=no --fixed-coins=stats,deriv-stats ";
  work_.Run(
      fmt::format("nnet3-copy --learning-rate=0.004 0.raw fast.raw; {0} fast.raw 'ark:cat a.ark a.ark |' a.raw;"
                  "{0} fast.raw ark:b.ark b.raw; nnet3-average a.raw b.raw 1.raw",
                  train));
  work_.Run(Mpirun(2) + train + "--distributed=average --average-period=2 0.raw 'ark:cat a.ark b.ark a.ark |' n.raw");
  EXPECT_LT(RelativeError(Change("n.raw"), Change("1.raw")), 1e-4);
  EXPECT_LT(RelativeError(Statistics("n.raw"), Statistics("1.raw")), 1e-4);
}

TEST_F(OnRanks, AKilledRankEndsTheJob) {
  for (const std::string mode : {"allreduce", "average"}) {
    EXPECT_THAT(FailureOfRankOne("--distributed=" + mode, "cat 7.ark; sleep 0.5; kill -9 $TRAINER"),
                Mentions("rank 1", "signal 9"));
  }
}

TEST_F(OnRanks, BadInputOnOneRankEndsTheJob) {
  for (const std::string mode : {"allreduce", "average"}) {
    EXPECT_THAT(FailureOfRankOne("--distributed=" + mode, "head -c 100000 egs.ark"),
                Mentions("ERROR (nnet3-train) rank 1 of 3", "bash examples"));
  }
  EXPECT_THAT(FailureOfRankOne("--distributed=allreduce", "cat 7.ark"),
              Mentions("rank 1 of 3", "read different examples", "reached the end"));
}

TEST_F(OnRanks, ASilentRankEndsTheJobAtTheTimeout) {
  EXPECT_THAT(FailureOfRankOne("--distributed=allreduce --distributed-timeout=3", "cat 7.ark; sleep 100"),
              Mentions("has not answered for 3 s"));
}

TEST_F(OnRanks, AFaultThatAllMeetIsReportedOnce) {
  Init(shape_.Config());
  CommandResult result = work_.Try(Mpirun(3) + "nnet3-train --distributed=allreduce 0.raw ark:gone.ark 1.raw");
  std::erase(result.err, '\0');  // Open MPI 5 ends its own notice with one.
  EXPECT_THAT(result.Errors(), ::testing::ElementsAre(Mentions("rank 0 of 3", "gone.ark")));
}

}  // namespace
}  // namespace doppio::testing
