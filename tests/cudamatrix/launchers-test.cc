// Shapes at the extremes of the launchers' geometry, and the kernels that only diagnostics use.

#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/targets.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

// Small whole numbers, so that every sum is exact.
TEST(Launchers, ReachEveryElementOnce) {
  for (const Shape shape : {Shape{1, 1, 1}, Shape{1, 129, 33}, Shape{70'001, 1, 1}, Shape{1, 1, 70'001},
                            Shape{35, 31, 1025}, Shape{0, 3, 5}}) {
    SCOPED_TRACE(fmt::format("{} x {} x {}", shape.frames, shape.sequences, shape.cols));
    Matrix host(static_cast<int32_t>(shape.rows()), shape.cols);
    DoubleVector columns(shape.cols);
    double squares = 0;
    for (int64_t i = 0; i < shape.size(); ++i) {
      host.data()[i] = static_cast<float>(i % 7);
      columns[i % shape.cols] += host.data()[i] + 1;
      squares += std::pow(host.data()[i] + 1, 2);
    }
    CuMatrix matrix(shape);
    Upload(host, matrix.View());
    AddConstant(1, matrix.View());
    CuArray<double> sums(shape.cols);
    AddColumnSums(matrix.View(), {}, sums.View());
    EXPECT_TRUE(Download(sums.View()) == columns);
    EXPECT_EQ(SumSquares(matrix.View()), squares);
  }
}

TEST(Targets, TheFirstPeakIsJudged) {
  Matrix targets(3, 70);
  Matrix output(3, 70, -5);
  targets(0, 69) = targets(1, 40) = targets(1, 8) = targets(2, 33) = 2;
  output(0, 69) = output(1, 8) = output(1, 40) = output(2, 32) = output(2, 33) = -1;
  CuArray<RowVerdict> verdicts(3);
  JudgeRows(CuMatrix(targets).View(), CuMatrix(output).View(), verdicts.View());
  using ::testing::FieldsAre;
  EXPECT_THAT(Download(verdicts.View()),
              ::testing::ElementsAre(FieldsAre(69, 2, true), FieldsAre(8, 4, true), FieldsAre(33, 2, false)));
}

}  // namespace
}  // namespace doppio::testing
