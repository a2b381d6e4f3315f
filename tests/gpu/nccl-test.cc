// Sums over ranks. This program starts itself once for each card, of which the emulator has three.

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "cudamatrix/elementwise.h"
#include "cudamatrix/memory.h"
#include "gpu/fixture.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

void BroadcastByFile(int32_t rank, std::span<std::byte> bytes) {
  if (rank == 0) {
    std::ofstream("new-id").write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
    return std::filesystem::rename("new-id", "id");
  }
  for (int tries = 0; tries < 30000 && !std::filesystem::exists("id"); ++tries) usleep(10000);
  std::ifstream("id").read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
}

void BeOneRank(int32_t rank, int32_t size) {
  ASSERT_EQ(UseGpu({.local_rank = rank}), std::nullopt);
  const std::unique_ptr<cudamatrix::Collectives> ranks =
      ActiveGpu()->Connect(rank, size, [&](std::span<std::byte> bytes) { BroadcastByFile(rank, bytes); });
  EXPECT_EQ(ActiveGpu()->index(), rank);
  const auto total = static_cast<float>(size * (size + 1)) / 2;
  CuVector early(100'000);
  CuVector late(3);
  CuArray<double> sums(DoubleVector{1, 1e-12 * rank});
  const int64_t waits = ActiveGpu()->Counts().waits;
  Fill(static_cast<float>(rank + 1), AsRow(early.View()));
  ranks->BeginSum(early.View());
  ranks->Sum(sums.View());
  Scale(2.0, sums.View());
  Fill(static_cast<float>(-rank - 1), AsRow(late.View()));
  ranks->BeginSum(late.View());
  ranks->FinishSums();
  AddConstant(1, AsRow(late.View()));
  EXPECT_EQ(ActiveGpu()->Counts().waits, waits);
  EXPECT_TRUE(Download(early.View()) == Vector(early.size(), total));
  EXPECT_EQ(Download(late.View()), Vector(3, 1 - total));
  EXPECT_THAT(Download(sums.View()),
              ::testing::ElementsAre(2 * size, ::testing::DoubleNear(1e-12 * size * (size - 1), 1e-24)));
}

class Nccl : public OnGpu {
 protected:
  void SetUp() override {
    if (std::getenv("DOPPIO_TEST_RANK") == nullptr) OnGpu::SetUp();
  }

  // The output of all ranks.
  static std::string RunRanks(int32_t size, const std::string& machine) {
    return Workspace()
        .Run(fmt::format("for rank in $(seq 0 {}); do {} DOPPIO_TEST_RANK=$rank DOPPIO_TEST_RANKS={} '{}' "
                         "--gtest_filter=Nccl.SumsWithoutMakingTheHostWait >log.$rank 2>&1 & done; wait; cat log.*",
                         size - 1, machine, size, std::filesystem::read_symlink("/proc/self/exe").string()))
        .out;
  }

  static bool LacksNccl(const std::string& output) { return output.find("need NCCL") != std::string::npos; }
};

TEST_F(Nccl, SumsWithoutMakingTheHostWait) {
  if (const char* rank = std::getenv("DOPPIO_TEST_RANK")) {
    return BeOneRank(std::stoi(rank), std::stoi(std::getenv("DOPPIO_TEST_RANKS")));
  }
  const int32_t size = emulator_ != nullptr ? 3 : gpu_->NumCards();
  const std::string output = RunRanks(size, "DOPPIO_EMULATED_CARDS=900,900,900");
  if (LacksNccl(output)) GTEST_SKIP() << "it needs NCCL";
  int32_t passes = 0;
  for (size_t at = 0; (at = output.find("[  PASSED  ] 1 test", at)) != std::string::npos; ++at) ++passes;
  EXPECT_EQ(passes, size) << output;
}

TEST_F(Nccl, EachRankNeedsItsOwnCard) {
  if (emulator_ == nullptr) GTEST_SKIP() << "only for the emulated GPU";
  const std::string output = RunRanks(2, "DOPPIO_EMULATED_CARDS=900");
  if (LacksNccl(output)) GTEST_SKIP() << "it needs NCCL";
  EXPECT_THAT(output, Mentions("each needs a GPU of its own"));
  EXPECT_THAT(Workspace()
                  .Try(fmt::format("DOPPIO_EMULATED_CARDS=900,900 DOPPIO_TEST_RANK=2 DOPPIO_TEST_RANKS=3 '{}' "
                                   "--gtest_filter=Nccl.Sums*",
                                   std::filesystem::read_symlink("/proc/self/exe").string()))
                  .out,
              Mentions("more ranks than its 2 GPUs"));
}

}  // namespace
}  // namespace doppio::testing
