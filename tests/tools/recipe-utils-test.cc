#include "base/text.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

class RecipeUtils : public ::testing::Test {
 protected:
  RecipeUtils() { work_.Run(fmt::format("ln -s {0}/utils {0}/steps .", ShellQuote(SourcePath("egs")))); }

  std::string Failure(const std::string& command) const {
    const CommandResult result = work_.Try(command);
    return result.status != 0 ? result.err : "no failure";
  }

  Workspace work_;
};

TEST_F(RecipeUtils, OptionsAreSetAndChecked) {
  work_.Write(
      "script",
      "#!/bin/bash\n# Does a thing.\nnum_jobs=1 fast=false\n. utils/parse_options.sh\necho \"$num_jobs $fast $*\"");
  EXPECT_EQ(work_.Run("bash script --num-jobs 'a b' --fast=true c --d").out, "a b true c --d\n");
  EXPECT_EQ(work_.Run("bash script --help").out, "Does a thing.\nnum_jobs=1 fast=false\n");
  EXPECT_THAT(Failure("bash script --jobs 2"), Mentions("no option --jobs"));
  EXPECT_THAT(Failure("bash script --fast yes"), Mentions("true or false"));
  EXPECT_THAT(Failure("bash script --num-jobs"), Mentions("needs a value"));
}

TEST_F(RecipeUtils, JobsAreNumberedLoggedAndBlamed) {
  work_.Run(
      R"(utils/run_local.sh --mem 2G JOB=1:3 log/a.JOB.log printf %s- 'say "JOB"' '$((JOB*2))' \| cat \> out.JOB)");
  EXPECT_EQ(work_.Read("out.3"), "say \"3\"-6-");
  EXPECT_THAT(work_.Read("log/a.2.log"), Mentions("# Accounting: time=", "code 0"));
  EXPECT_THAT(Failure("utils/run_local.sh JOB=1:3 log/b.JOB.log test JOB != 2 \\| cat"),
              Mentions("1 of 3", "log/b.2.log"));
  EXPECT_THAT(Failure("utils/run_local.sh log/c.log copy-feats ark:gone ark:-"),
              Mentions("cannot open gone", "log/c.log"));
  EXPECT_THAT(Failure("utils/run_local.sh JOB=1:2 log/d.log true"), Mentions("must contain JOB"));
}

TEST_F(RecipeUtils, SchedulesArePiecewiseLinear) {
  const auto edits = [&](std::string_view arguments) {
    return work_.Run(fmt::format("steps/nnet3/schedule_edits.sh {}", arguments)).out;
  };
  EXPECT_EQ(edits("dropout '0,0@0.2,0.5@0.5,0 lstm*=0,0.2,0' 0.35"),
            "set-dropout-proportion name=* proportion=0.25\nset-dropout-proportion name=lstm* proportion=0.14\n");
  EXPECT_EQ(edits("renorm 1:0,1:0@0.1,1.2:0.4@0.1,3:5 0.1"), "set-batch-renorm-limits name=* r-max=1.2 d-max=0.4\n");
  EXPECT_EQ(edits("renorm 1:0,3:5 1"), "set-batch-renorm-limits name=* r-max=3 d-max=5\n");
  for (const char* wrong :
       {"dropout 0.5", "dropout 0,2", "dropout 0,0@0.7,0@0.3,0", "dropout 0,x", "renorm 1,2", "renorm 0.5:0,1:0"}) {
    EXPECT_THAT(Failure(fmt::format("steps/nnet3/schedule_edits.sh {} 0", wrong)), Mentions("is wrong"));
  }
}

TEST_F(RecipeUtils, ACorpusIsGivenFoundOrDownloadedAtItsCommit) {
  if (work_.Try("git --version").status != 0) GTEST_SKIP() << "git is not installed";
  work_.Run(
      "mkdir -p given shared/corpora/toy; git init -q origin; cd origin; for version in 1 2; do echo $version >data; "
      "git add data; "
      "git -c user.name=test -c user.email=test@example.org commit -qm $version; git tag v$version; done");
  const std::string arguments = " toy \"file://$PWD/origin\" $(git -C origin rev-parse v1)";
  EXPECT_THAT(work_.Run("DOPPIO_SHARED=shared utils/find_corpus.sh --corpus given" + arguments).out,
              Mentions("/given\n"));
  EXPECT_THAT(work_.Run("DOPPIO_SHARED=shared utils/find_corpus.sh" + arguments).out,
              Mentions("/shared/corpora/toy\n"));
  EXPECT_THAT(work_.Run("DOPPIO_SHARED=none utils/find_corpus.sh" + arguments).out, Mentions("/downloads/toy\n"));
  EXPECT_EQ(work_.Read("downloads/toy/data"), "1\n");
}

TEST_F(RecipeUtils, TheTrainingLoopLearnsFollowsItsSchedulesAndResumes) {
  work_.Write("network.config",
              "input-node name=input dim=2\n"
              "component name=n type=BatchRenormComponent dim=2\ncomponent-node name=n component=n input=input\n"
              "component name=a type=TdnnComponent input-dim=2 output-dim=2 time-offsets=-1,0 param-stddev=0\n"
              "component-node name=a component=a input=n\n"
              "component name=s type=LogSoftmaxComponent dim=2\ncomponent-node name=s component=s input=a\n"
              "output-node name=output input=s\n");
  std::map<std::string, Matrix> features;
  std::map<std::string, std::vector<int32_t>> labels;
  std::string utt2spk;
  for (int i = 10; i < 50; ++i) {
    const std::string key = std::to_string(i);
    features[key] = GaussianMatrix(16, 2, i);
    for (int32_t t = 0; t < 16; ++t) labels[key].push_back(features[key](t, 0) > 0 ? 1 : 0);
    utt2spk += key + " speaker\n";
  }
  work_.Write("data/utt2spk", utt2spk);
  WriteTable(fmt::format("ark,scp:{},{}", work_.Path("feats.ark"), work_.Path("data/feats.scp")), features);
  WriteTable("ark:" + work_.Path("ali"), labels);
  work_.Run(
      "mkdir exp; nnet3-init network.config exp/0.raw; steps/compute_cmvn_stats.sh data; "
      "steps/nnet3/get_egs.sh --num-frames 2 --num-valid-utts 5 exp/0.raw data ark:ali egs");
  const std::string train =
      "steps/nnet3/train.sh --num-epochs 2 --num-views 2 --num-jobs-initial 1 --num-jobs-final 3 --cleanup false "
      "--minibatch-size 16 --initial-effective-lrate 0.02 --final-effective-lrate 0.002 --renorm-schedule 1:0,3:4 "
      "--diagnostic-interval 9 ";
  EXPECT_THAT(work_.Run(train + "egs exp").out,
              Mentions("iteration 1/4", "jobs 1  rate 2.00e-02", "jobs 3  rate 6.00e-03"));
  EXPECT_THAT(work_.Read("exp/log/prepare.2.log"), Mentions("r-max=1.75 d-max=1.5"));  // After 3 of the 8 archives
  EXPECT_THAT(work_.Read("exp/log/train.0.1.log"), Mentions("--minibatch-size=8 ", "--frame=1 ark:egs/egs.1.ark"));
  EXPECT_THAT(work_.Read("exp/log/train.1.2.log"), Mentions("--minibatch-size=16 ", "--frame=0 ark:egs/egs.1.ark"));
  EXPECT_THAT(work_.Read("exp/log/compute_prob_valid.final.log"),
              ::testing::ContainsRegex("accuracy for 'output' is (0.9|1)"));
  work_.Run("mv exp/final.raw first; " + train + "--stage 3 egs exp; cmp first exp/final.raw");
}

}  // namespace
}  // namespace doppio::testing
