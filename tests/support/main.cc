// The main program of all tests. With --on-gpu they run on the GPU, which $DOPPIO_CUDA_MODULE may make an emulated one.
// Suites whose names start with "Cpu" are then left out.

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>

#include "cudamatrix/device/gpu.h"
#include "support/context.h"

int main(int argc, char** argv) {
  ::testing::InitGoogleMock(&argc, argv);
  const doppio::ContextScope scope(doppio::testing::TestContext());
  if (std::find(argv, argv + argc, std::string_view("--on-gpu")) != argv + argc) {
    // Timing could choose differently for two runs that a test expects to have the same bits.
    const bool graphs = std::find(argv, argv + argc, std::string_view("--without-graphs")) == argv + argc;
    std::optional<std::string> why_not;
    try {
      why_not = doppio::testing::UseGpu({.options = {.deterministic = true, .graphs = graphs}});
    } catch (const std::exception& error) {
      why_not = error.what();
    }
    if (why_not) {
      std::fprintf(stderr, "Cannot run on a GPU: %s\n", why_not->c_str());
      return 1;
    }
    const std::string filter = GTEST_FLAG_GET(filter);
    GTEST_FLAG_SET(filter, filter + (filter.find('-') == std::string::npos ? "-" : ":") + "Cpu*");
    std::printf("On %s\n", doppio::ActiveGpu()->Describe().c_str());
  }
  return RUN_ALL_TESTS();
}
