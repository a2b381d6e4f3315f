// The real module finds NVIDIA's libraries wherever a machine has them, and says where it looked.

#include "gpu/fixture.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

using ::testing::Not;

// A machine with a driver, an empty toolkit, and a loader that does without its cache.
class Libraries : public OnEmulator {
 protected:
  void SetUp() override {
    OnEmulator::SetUp();
    if (IsSkipped()) return;
    work_.Write("mock.sh", R"sh(
        tool=$(command -v cuda-gpu-available) real=$(ldd "$DOPPIO_CUDA_MODULE" | awk '/libcublasLt/ { print $3 }')
        give() { mkdir -p "$1" && ln -s "$real" "${real/Lt/}" "$1"; }
        open() {
          env -u DOPPIO_CUDA_MODULE CUDA_HOME=$PWD/toolkit PYTHONPATH=$PWD/site PYTHONNOUSERSITE=1 \
            LD_LIBRARY_PATH=$(dirname "$tool")/../tests/old-driver "$@" \
            "$(ldd "$tool" | awk '/ld-linux/ { print $1 }')" --inhibit-cache "$tool" --verbose=1
        }
    )sh");
    if (Open("").find("Loaded cuBLAS") != std::string::npos) GTEST_SKIP() << "this machine's cuBLAS cannot be hidden";
  }

  std::string Open(const std::string& before, const std::string& variables = "") const {
    return work_.Try(fmt::format(". ./mock.sh\n{}\nopen {}", before, variables)).err;
  }

  Workspace work_;
};

TEST_F(Libraries, AreFoundInWheelsAndCudnnIsNotNeeded) {
  for (const std::string wheel : {"cublas", "cu13"}) {
    const std::string err = Open("rm -rf site; give site/nvidia/" + wheel + "/lib", "LD_DEBUG=files");
    EXPECT_THAT(err, Mentions("site/nvidia/" + wheel + "/lib/libcublas.so", "the driver supports CUDA 11.2"));
    EXPECT_THAT(err, Not(::testing::ContainsRegex("file=[^ ]*lib(cudnn|nccl)")));
  }
}

TEST_F(Libraries, AreFoundInTheToolkitOrByName) {
  EXPECT_THAT(Open("give elsewhere", "DOPPIO_CUBLAS_LIBRARY=$(echo elsewhere/libcublas.so*)"),
              Mentions("the driver supports"));
  EXPECT_THAT(Open("give toolkit/lib64"), Mentions("Loaded cuBLAS from", "toolkit/lib64", "the driver supports"));
}

TEST_F(Libraries, ThatAreMissingAreNamedWithVersionsAndPlaces) {
  EXPECT_THAT(Open("mkdir -p site/nvidia/cublas/lib; touch site/nvidia/cublas/lib/libcublas.so.11"),
              Mentions("cannot load cuBLAS", "libcublas.so.12", "the loader's path", "toolkit/lib64",
                       "site/nvidia/*/lib", "there is", "lib/libcublas.so.11", "DOPPIO_CUBLAS_LIBRARY"));
  EXPECT_THAT(Open("echo rubbish >site/nvidia/cublas/lib/libcublas.so.12"),
              Mentions("libcublas.so.12: file too short"));
}

TEST_F(Libraries, ACardThatCannotBeUsedIsAnError) {
  work_.Write("config", "input-node name=input dim=1\noutput-node name=output input=input\n");
  work_.Run(R"sh(nnet3-init config 0.raw; echo 'a [ 1 ]' >in.txt
      build=$(dirname "$(command -v nnet3-init)")/..; mkdir -p copy/lib; cp -a "$build"/bin copy
      cp -l "$build"/lib/libdoppio{,-tools}.so* copy/lib 2>/dev/null || cp "$build"/lib/libdoppio{,-tools}.so* copy/lib
      cp -a "$build"/tests/old-driver .)sh");
  const auto compute = [&](const char* use) {
    return work_.Try(
        fmt::format("env -u DOPPIO_CUDA_MODULE LD_LIBRARY_PATH=copy/lib:old-driver copy/bin/nnet3-compute "
                    "--use-gpu={} 0.raw ark:in.txt ark:/dev/null",
                    use));
  };
  EXPECT_THAT(compute("yes").Errors(),
              ::testing::ElementsAre(Mentions("has a GPU", "libdoppio-cuda.so", "--use-gpu=no")));
  EXPECT_EQ(compute("optional").status, 0);
}

}  // namespace
}  // namespace doppio::testing
