#include "cudamatrix/device.h"

#include <unistd.h>

#include <cstdio>
#include <string>

#include "base/digest.h"
#include "base/log.h"
#include "cudamatrix/device/gpu-module.h"
#include "cudamatrix/device/self-test.h"

namespace doppio {
namespace {

cudamatrix::SelfTestResults RunSelfTestOn(cudamatrix::Gpu* gpu) {
  Context context = CurrentContext();
  context.gpu = gpu;
  context.precision = Precision::kFp32;
  const ContextScope scope(context);
  return cudamatrix::RunSelfTest();
}

// A pass is remembered for this build, card, driver and libraries.
void SelfTestOnce(const cudamatrix::OpenedGpu& opened, const GpuOptions& options) {
  opened.gpu->Configure(options);
  const std::string subject = fmt::format("{} {} {}\n", opened.build, opened.gpu->Describe(), options.graphs);
  const std::string path =
      fmt::format("{}/passed-{:016x}", cudamatrix::GpuCacheFolder(), Digest().Add(subject).value());
  if (access(path.c_str(), F_OK) == 0) return;

  const cudamatrix::SelfTestResults expected = RunSelfTestOn(nullptr);
  for (const CudnnUse cudnn : {CudnnUse::kNever, CudnnUse::kAuto}) {
    if (cudnn == CudnnUse::kAuto && options.cudnn == CudnnUse::kNever) break;
    opened.gpu->Configure({.cudnn = cudnn, .deterministic = true, .graphs = options.graphs});
    WithContext(
        cudnn == CudnnUse::kAuto ? FormatMessage("self-test with cuDNN, which `cudnn`=false avoids") : "self-test",
        [&] { cudamatrix::CompareSelfTests(RunSelfTestOn(opened.gpu), expected); });
  }
  Log("The GPU has passed its self-test against the CPU");
  if (std::FILE* file = std::fopen(path.c_str(), "w")) {  // Otherwise the test just runs again.
    std::fputs(subject.c_str(), file);
    std::fclose(file);
  }
}

}  // namespace

FoundGpu OpenGpu(const GpuRequest& request) {
  const cudamatrix::OpenedGpu opened = cudamatrix::LoadGpu({request.index, request.local_rank}, request.wait);
  if (opened.gpu == nullptr) return {nullptr, opened.why_not};
  if (request.index >= 0 && request.index != opened.gpu->index()) {
    Fail(ErrorKind::kDevice, "this process already has GPU {}, and cannot open GPU {} too", opened.gpu->index(),
         request.index);
  }
  SelfTestOnce(opened, request.options);
  opened.gpu->Configure(request.options);
  return {opened.gpu};
}

void Synchronize() {
  if (cudamatrix::Gpu* gpu = ActiveGpu()) gpu->Synchronize();
}

}  // namespace doppio
