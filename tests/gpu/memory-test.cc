#include <numeric>

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/elementwise.h"
#include "gpu/fixture.h"
#include "support/context.h"
#include "support/data.h"
#include "support/networks.h"

namespace doppio::testing {
namespace {

using Copies = OnGpu;

TEST_F(Copies, UploadsOutliveTheirSourceAndLapTheRing) {
  std::vector<CuArray<int32_t>> arrays;
  for (const size_t size : {3, 9'500'000, 17, 20'000, 4'000'001, 5}) arrays.emplace_back(size);
  for (size_t i = 0; i < arrays.size(); ++i) {
    std::vector<int32_t> host(arrays[i].size());
    std::iota(host.begin(), host.end(), i);
    Upload(host, arrays[i].View());
  }
  for (size_t i = 0; i < arrays.size(); ++i) {
    std::vector<int32_t> expected(arrays[i].size());
    std::iota(expected.begin(), expected.end(), i);
    EXPECT_TRUE(Download(arrays[i].View()) == expected) << i;
  }
}

TEST_F(Copies, TakeAnyLayoutOnBothSides) {
  const Matrix by_sequence = GaussianMatrix(6, 5, 1);
  const Shape shape{3, 2, 4};
  CuMatrix device(Shape{6, 2, 7});
  const CuSubMatrix view = device.View().Frames(1, 3, 2).Cols(2, 4);
  Upload({by_sequence.data(), shape, 5, 15}, view);
  EXPECT_EQ(Download(device.View())(3 * 2 + 1, 2 + 3), by_sequence(3 + 1, 3));
  Matrix back = by_sequence;
  for (int32_t r = 0; r < 6; ++r) back(r, 1) = 0;
  Download(view, {back.data(), shape, 5, 15});
  EXPECT_EQ(back, by_sequence);
}

TEST_F(Copies, ADownloadSeesNothingOfWhatComesMeanwhile) {
  CuVector value(Vector{1});
  float first = 0;
  Vector nested;
  DownloadBytes(value.View().data(), &first, sizeof(first), [&] {
    Fill(2, AsRow(value.View()));
    nested = Download(value.View());
  });
  EXPECT_EQ(first, 1);
  EXPECT_EQ(nested, Vector{2});
}

TEST_F(Copies, ThreadsShareTheCard) {
  const ScopedThreads threads(4);
  DoubleVector sums(16);
  ParallelForEach(std::ssize(sums), [&](int64_t i) {
    CuMatrix matrix(Matrix(300, 41, static_cast<float>(i)));
    sums[i] = Sum(matrix.View().Cols(1, 40));
  });
  for (size_t i = 0; i < sums.size(); ++i) EXPECT_EQ(sums[i], 12000.0 * i);
}

TEST_F(Copies, TooLargeAnArrayIsAnErrorWithItsSize) {
  EXPECT_THAT(ErrorOf([] { CuVector(size_t{500'000'000'000}); }), Mentions("out of GPU memory", "TB", "is free"));
  EXPECT_EQ(Download(CuVector(2).View()), Vector(2));
}

using Memory = OnEmulator;

TEST_F(Memory, RunningOutNamesAMinibatchThatFits) {
  const Nnet nnet = OneComponent("Sigmoid dim=1000", 1000);
  emulator_->memory_limit = gpu_->Counts().bytes_held + 20'000'000;
  nnet3::Executor executor(nnet);
  const std::string error = ErrorOf([&] { executor.Prepare(SameFrames(100), 512); });
  ASSERT_THAT(error, Mentions("out of GPU memory: 512 sequences need", "MB", "would fit"));
  const int32_t fitting = std::stoi(error.substr(error.find("minibatch of ") + 13));
  EXPECT_NO_THROW(executor.Prepare(SameFrames(100), fitting));
  EXPECT_NE(ErrorOf([&] { executor.Prepare(SameFrames(100), 2 * fitting); }), "no error");
}

}  // namespace
}  // namespace doppio::testing
