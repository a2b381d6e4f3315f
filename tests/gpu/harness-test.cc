// The emulator must notice the mistakes that it is there for.

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/products.h"
#include "gpu/fixture.h"
#include "support/data.h"

namespace doppio::testing {
namespace {

using emulator::Mistake;

class Emulator : public OnEmulator {
 protected:
  Emulator() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  Matrix Plant(Mistake mistake, int32_t cols, ConstCuSubMatrix a = {}, ConstCuSubMatrix b = {}) const {
    CuMatrix out(a.empty() ? 1 : a.sequences(), cols);
    emulator_->plant(mistake, a, b, out.View());
    return Download(out.View());
  }
};

TEST_F(Emulator, CatchesWritesOutOfBounds) {
  EXPECT_DEATH(Plant(Mistake::kWriteJustBeyond, 10), "wrote out of bounds");
  EXPECT_DEATH(Plant(Mistake::kWriteFarBeyond, 10), "went out of bounds");
}

TEST_F(Emulator, CatchesTheHostReadingDeviceMemory) {
  const CuMatrix matrix(1, 1);
  const auto read = [&] { return *static_cast<const volatile float*>(matrix.View().data()); };
  EXPECT_DEATH(read(), "the host touched device memory");
  setenv("DOPPIO_EMULATED_WITHOUT_KEYS", "1", 1);
  EXPECT_DEATH(read(), "the host touched device memory");
  unsetenv("DOPPIO_EMULATED_WITHOUT_KEYS");
}

TEST_F(Emulator, CatchesAKernelReadingHostMemory) {
  EXPECT_DEATH(Plant(Mistake::kHostPointer, 10), "a pointer to the host's memory");
}

TEST_F(Emulator, StartsMemoryAsNan) { EXPECT_TRUE(std::isnan(Plant(Mistake::kReadUnwritten, 10)(0, 9))); }

TEST_F(Emulator, CatchesWrongBarriers) {
  const CuMatrix in(GaussianMatrix(1, 256, 1));
  EXPECT_THAT(Plant(Mistake::kMissingBarrier, 256, in.View()).values(), ::testing::Contains(::testing::IsNan()));
  EXPECT_DEATH(Plant(Mistake::kPartialBarrier, 1), "wait at different barriers");
}

TEST_F(Emulator, HoldsGraphsToTheirRules) {
  EXPECT_DEATH(Plant(Mistake::kAllocateInCapture, 1), "an allocation came while a stream was captured");
  EXPECT_DEATH(Plant(Mistake::kWaitInCapture, 1), "a wait came while a stream was captured");
  EXPECT_DEATH(Plant(Mistake::kCaptureHostPointer, 1), "may be gone at a replay");
  EXPECT_DEATH(Plant(Mistake::kReplayFreedMemory, 1), "went out of bounds");
}

TEST_F(Emulator, CatchesSwappedLeadingDimensions) {
  const CuMatrix a(GaussianMatrix(4, 9, 1));
  const CuMatrix b(GaussianMatrix(9, 7, 2));
  EXPECT_THAT(ErrorOf([&] { Plant(Mistake::kSwappedLeadingDimensions, 7, a.View(), b.View()); }),
              Mentions("cublasGemmEx", "invalid value"));

  // In views with room to spare the swap is legal, and only the comparison with the CPU shows it.
  const auto left = [](const CuMatrix& whole) { return whole.View().Cols(0, 3); };
  const auto right = [](const CuMatrix& whole) { return whole.View().Sequences(0, 3).Cols(0, 5); };
  const Matrix expected = OnCpu([&] {
    CuMatrix c(4, 5);
    Product(1, left(CuMatrix(GaussianMatrix(4, 9, 1))), Transpose::kNo, right(CuMatrix(GaussianMatrix(9, 7, 2))),
            Transpose::kNo, 0, c.View());
    return Download(c.View());
  });
  EXPECT_LT(RelativeError(Plant(Mistake::kNone, 5, left(a), right(b)), expected), 1e-6);
  EXPECT_GT(RelativeError(Plant(Mistake::kSwappedLeadingDimensions, 5, left(a), right(b)), expected), 0.1);
}

}  // namespace
}  // namespace doppio::testing
