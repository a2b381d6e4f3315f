// The recipes' Slurm runner, on a real Slurm of one node.

#include <unistd.h>

#include "base/text.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

class Slurm : public ::testing::Test {
 protected:
  void SetUp() override {
    if (work_.Try("export PATH=$PATH:/usr/sbin; hash slurmctld slurmd sbatch munged").status != 0) {
      GTEST_SKIP() << "it needs Slurm: tools/install-packages.sh slurm";
    }
    work_.Run(fmt::format("LOCAL_SLURM_PORT={} {} start slurm", 20000 + getpid() % 5000 * 2, script_));
  }

  void TearDown() override { work_.Try(script_ + " stop slurm"); }

  CommandResult Submit(std::string_view arguments) const {
    return work_.Try(fmt::format("SLURM_CONF=$PWD/slurm/slurm.conf timeout 120 {} {}",
                                 ShellQuote(SourcePath("egs/utils/run_slurm.sh")), arguments));
  }

  const Workspace work_;
  const std::string script_ = ShellQuote(SourcePath("tools/local-slurm.sh"));
};

TEST_F(Slurm, RunsArraysPassesRequestsAndBlamesTheRightLog) {
  EXPECT_EQ(
      Submit(
          R"(--mem 300M --num-threads 2 JOB=1:3 'log/a %.JOB.log' echo '$((JOB*2))' '$SLURM_MEM_PER_NODE' '$SLURM_CPUS_PER_TASK' \> out.JOB)")
          .status,
      0);
  EXPECT_EQ(work_.Read("out.3"), "6 300 2\n");
  EXPECT_THAT(work_.Read("log/a %.2.log"), Mentions("threads=2", "code 0"));

  EXPECT_THAT(Submit(R"(JOB=1:3 log/b.JOB.log test JOB != 2 \|\| copy-feats ark:gone ark:-)").err,
              Mentions("cannot open gone", "1 of 3", "log/b.2.log"));
  EXPECT_THAT(Submit(R"(log/c.log scancel '$SLURM_JOB_ID' \; sleep 100)").err,
              Mentions("Slurm ended job", "log/c.log"));
  EXPECT_THAT(Submit("--gpu 1 log/d.log true").err, Mentions("gres", "did not accept"));
}

}  // namespace
}  // namespace doppio::testing
