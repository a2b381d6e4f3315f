#pragma once

#include <dlfcn.h>

#include <cstdlib>

#include "cudamatrix/device/gpu.h"
#include "cudamatrix/device/report.h"
#include "cudamatrix/precision.h"
#include "emulator/controls.h"
#include "support/context.h"
#include "support/expect.h"

namespace doppio::testing {

// A test that starts with the GPU active, be it real or emulated.
class OnGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (const auto why_not = UseGpu()) GTEST_SKIP() << "no GPU, real or emulated: " << *why_not;
    gpu_ = ActiveGpu();
    const char* path = std::getenv("DOPPIO_CUDA_MODULE");
    void* entry = path != nullptr ? dlsym(dlopen(path, RTLD_NOW), "DoppioEmulatorControls") : nullptr;
    if (entry == nullptr) return;
    emulator_ = reinterpret_cast<decltype(&DoppioEmulatorControls)>(entry)();
    saved_ = *emulator_;
  }

  void TearDown() override {
    if (emulator_ != nullptr) *emulator_ = saved_;
    UseCpu();
    TestContext().precision = Precision::kFp32;
  }

  template <typename Body>
  static auto OnCpu(Body body) {
    UseCpu();
    auto result = body();
    UseGpu();
    return result;
  }

  bool HasCudnn() const { return gpu_->Describe().find("no cuDNN") == std::string::npos; }

  cudamatrix::Gpu* gpu_ = nullptr;
  emulator::Controls* emulator_ = nullptr;  // Null on a real card.

 private:
  emulator::Controls saved_;
};

class OnEmulator : public OnGpu {
 protected:
  void SetUp() override {
    OnGpu::SetUp();
    if (!IsSkipped() && emulator_ == nullptr) GTEST_SKIP() << "only for the emulated GPU";
  }
};

}  // namespace doppio::testing
