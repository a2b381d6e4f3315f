#include "cudamatrix/device.h"

#include <unistd.h>

#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "base/threads.h"
#include "cudamatrix/backend.h"
#include "cudamatrix/gpu-module.h"
#include "cudamatrix/precision.h"
#include "cudamatrix/self-test.h"

namespace doppio {
namespace {

Gpu* active_gpu = nullptr;
int32_t rank_on_host = -1;
thread_local std::string_view current_layer;

// A pass is remembered for this build, card, driver and libraries.
void SelfTestOnce(const OpenedGpu& opened, bool with_cudnn) {
  const std::string subject = fmt::format("{} {} {}\n", opened.build, opened.gpu->Describe(), with_cudnn);
  const std::string path = fmt::format("{}/passed-{:016x}", GpuCacheFolder(), RandomStream().Fork(subject).Bits(0));
  if (access(path.c_str(), F_OK) == 0) return;

  const SelfTestResults expected = RunSelfTest();
  try {
    active_gpu = opened.gpu;
    for (const CudnnUse cudnn : {CudnnUse::kNever, CudnnUse::kAuto}) {
      if (cudnn == CudnnUse::kAuto && !with_cudnn) break;
      opened.gpu->Configure({.cudnn = cudnn, .deterministic = true});
      WithContext(cudnn == CudnnUse::kAuto ? "self-test with cuDNN, which --cudnn=false avoids" : "self-test",
                  [&] { CompareSelfTests(RunSelfTest(), expected); });
    }
  } catch (...) {
    active_gpu = nullptr;
    throw;
  }
  Log("The GPU has passed its self-test against the CPU");
  if (std::FILE* file = std::fopen(path.c_str(), "w")) {  // Otherwise the test just runs again.
    std::fputs(subject.c_str(), file);
    std::fclose(file);
  }
}

struct DeviceFlags {
  std::string use_gpu;
  std::string cudnn = "auto";
  bool tf32 = false;
  GpuRequest request;

  void Apply() {
    if (use_gpu == "no" || use_gpu == "false") return;
    request.wait = use_gpu == "wait";
    request.options.cudnn = cudnn == "auto" ? CudnnUse::kAuto : cudnn == "true" ? CudnnUse::kAlways : CudnnUse::kNever;
    try {
      // Scripts pass "yes" by default, so having no card cannot be an error.
      if (const std::optional<std::string> why_not = UseGpu(request)) {
        if (use_gpu != "optional") Log("Using the CPU, since {}", *why_not);
        return;
      }
    } catch (const Error& error) {
      if (use_gpu != "optional") Fail("{}. --use-gpu=no runs on the CPU", error.what());
      return Warn("Using the CPU: {}", error.what());
    }
    Log("Using GPU {}: {}", active_gpu->index(), active_gpu->Describe());
  }
};

}  // namespace

Backend& ActiveBackend() { return active_gpu != nullptr ? *active_gpu : CpuBackend(); }

Gpu* ActiveGpu() { return active_gpu; }

void UseCpu() { active_gpu = nullptr; }

void PreferCardOfRank(int32_t local_rank) {
  if (active_gpu != nullptr) Fail("a GPU was chosen before the ranks had joined");
  rank_on_host = local_rank;
}

std::optional<std::string> UseGpu(const GpuRequest& request) {
  UseCpu();
  const OpenedGpu opened = OpenGpu({request.index, rank_on_host}, request.wait);
  if (opened.gpu == nullptr) return opened.why_not;
  if (request.index >= 0 && request.index != opened.gpu->index()) {
    Fail("this process already has GPU {}, and cannot open GPU {} too", opened.gpu->index(), request.index);
  }
  SelfTestOnce(opened, request.options.cudnn != CudnnUse::kNever);
  opened.gpu->Configure(request.options);
  active_gpu = opened.gpu;
  return std::nullopt;
}

void AddDeviceFlags(Flags& flags, std::string_view use_gpu) {
  auto own = std::make_shared<DeviceFlags>(DeviceFlags{std::string(use_gpu)});
  GpuOptions& options = own->request.options;
  flags
      .Add(
          own->use_gpu, "use-gpu",
          "yes: the GPU if there is one; no; optional: also the CPU if the GPU is busy or faulty; wait: for a busy one")
      .OneOf({"yes", "no", "optional", "wait", "true", "false"});
  flags.Add(own->request.index, "cuda-device", "Number of the GPU; -1 for the one with the most free memory")
      .AtLeast(-1);
  flags.Add(own->cudnn, "cudnn", "Run TDNN layers as cuDNN convolutions: true, false, or auto for where that is faster")
      .OneOf({"auto", "true", "false"});
  flags.Add(options.cudnn_workspace_mb, "cudnn-workspace-mb", "Limit on cuDNN's workspace").AtLeast(0);
  flags.Add(options.deterministic, "cuda-deterministic", "The same bits in every run: choose no algorithm by timing");
  flags.Add(own->tf32, "cuda-use-tf32-compute", "On a GPU, the same as --precision=tf32");
  flags.Ignore("cuda-use-tensor-cores", false);
  AddThreadsFlag(flags);
  flags.AfterParsing([own] { own->Apply(); });
  AddPrecisionFlags(flags);
  flags.AfterParsing([own] {
    if (own->tf32 && active_gpu != nullptr && ActivePrecision() == Precision::kFp32) SetPrecision(Precision::kTf32);
  });
}

void Synchronize() {
  if (active_gpu != nullptr) active_gpu->Synchronize();
}

void LogDeviceReport() {
  if (active_gpu == nullptr) return;
  std::map<std::string, std::string> by_layer;
  for (const LayerPath& path : active_gpu->Paths()) {
    by_layer[path.layer] +=
        fmt::format("; {} on {} ({})", path.product, path.on_cudnn ? "cuDNN" : "GEMMs", path.reason);
  }
  for (const auto& [layer, text] : by_layer) Log("Layer {}: {}", layer, text.substr(2));
  Log("At most {} of GPU memory was held", FormatBytes(static_cast<double>(active_gpu->Counts().most_bytes_held)));
}

LayerScope::LayerScope(std::string_view name) : outer_(std::exchange(current_layer, name)) {}

LayerScope::~LayerScope() { current_layer = outer_; }

std::string_view CurrentLayer() { return current_layer; }

OutOfGpuMemory::OutOfGpuMemory(size_t wanted, size_t free, size_t held)
    : Error(fmt::format("out of GPU memory: {} more is needed beside the {} that this job holds, and {} is free",
                        FormatBytes(static_cast<double>(wanted)), FormatBytes(static_cast<double>(held)),
                        FormatBytes(static_cast<double>(free)))),
      free_(free) {}

}  // namespace doppio
