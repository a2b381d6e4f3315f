#include "nnet3bin/common/context-flags.h"

#include <cstdlib>
#include <memory>

#include "cudamatrix/cpu/sgemm.h"
#include "cudamatrix/device/gpu.h"
#include "cudamatrix/precision.h"

namespace doppio::nnet3bin {
namespace {

struct DeviceFlags {
  std::string use_gpu;
  std::string cudnn = "auto";
  bool tf32 = false;
  GpuRequest request;

  cudamatrix::Gpu* ChooseGpu() {
    if (use_gpu == "no" || use_gpu == "false") return nullptr;
    request.local_rank = train::CardOfThisRank();
    request.wait = use_gpu == "wait";
    request.options.cudnn = cudnn == "auto" ? CudnnUse::kAuto : cudnn == "true" ? CudnnUse::kAlways : CudnnUse::kNever;
    try {
      // Scripts pass "yes" by default, so having no card cannot be an error.
      const FoundGpu found = OpenGpu(request);
      if (found.gpu != nullptr) Log("Using GPU {}: {}", found.gpu->index(), found.gpu->Describe());
      if (found.gpu == nullptr && use_gpu != "optional") Log("Using the CPU, since {}", found.why_not);
      return found.gpu;
    } catch (const Error& error) {
      if (use_gpu != "optional") Fail(error.kind(), "{}. --use-gpu=no runs on the CPU", error.what());
      Warn("Using the CPU: {}", error.what());
      return nullptr;
    }
  }

  void ApplyTo(Context& context) {
    context.gpu = ChooseGpu();
    if (tf32 && context.gpu != nullptr) context.precision = Precision::kTf32;
  }
};

}  // namespace

std::optional<bool> CommandsByEnvironment() {
  const char* variable = std::getenv("DOPPIO_SCRIPT_COMMANDS");
  if (variable == nullptr) return std::nullopt;
  const std::string_view setting = variable;
  if (setting != "yes" && setting != "no")
    Fail("DOPPIO_SCRIPT_COMMANDS is '{}', but must be yes or no", Printable(setting));
  return setting == "yes";
}

void AddCommandsFlag(CommandLine& cli, bool ever_runs) {
  auto given = std::make_shared<bool>(false);
  cli.Add(*given, "run-commands",
          ever_runs ? "Run the commands that wav.scp and other lists have; read them first if the data is from others"
                    : "Has no effect, since this tool runs no command");
  cli.AfterParsing([given, ever_runs, &cli] {
    cli.context().run_commands = CommandsByEnvironment().value_or(*given || !ever_runs);
  });
}

void AddThreadsFlag(CommandLine& cli) {
  constexpr int kMostThreads = 1024;
  cli.Add(cli.context().threads, "num-threads",
          "Threads to compute on; 0 or less: OMP_NUM_THREADS, else all usable cores")
      .AtMost(kMostThreads);
}

void AddArithmeticFlags(CommandLine& cli) {
  auto precision = std::make_shared<std::string>("fp32");
  auto avx512 = std::make_shared<bool>(true);
  cli.Add(*precision, "precision",
          "Of matrix products: fp32, tf32 (GPU), bf16, bf16-emulated, or int8 (CPU, not in training)")
      .OneOf({kPrecisionNames.begin(), kPrecisionNames.end()});
  cli.Add(*avx512, "avx512", "Use AVX-512 where the processor has it");
  cli.AfterParsing([precision, avx512, &cli] {
    if (!*avx512) cpu::KeepProcessToAvx2();
    if (*precision != "fp32") cli.context().precision = PrecisionNamed(*precision);
    WarnIfPrecisionIsMissing();
    cli.context().precision = ActivePrecision();  // So that nothing warns again.
  });
}

void AddDeviceFlags(CommandLine& cli, std::string_view use_gpu) {
  auto own = std::make_shared<DeviceFlags>(DeviceFlags{std::string(use_gpu)});
  GpuOptions& options = own->request.options;
  cli.Add(own->use_gpu, "use-gpu",
          "yes: the GPU if there is one; no; optional: also the CPU if the GPU is busy or faulty; wait: for a busy one")
      .OneOf({"yes", "no", "optional", "wait", "true", "false"});
  cli.Add(own->request.index, "cuda-device", "Number of the GPU; -1 for the one with the most free memory").AtLeast(-1);
  cli.Add(own->cudnn, "cudnn", "Run TDNN layers as cuDNN convolutions: true, false, or auto for where that is faster")
      .OneOf({"auto", "true", "false"});
  cli.Add(options.cudnn_workspace_mb, "cudnn-workspace-mb", "Limit on cuDNN's workspace").AtLeast(0);
  cli.Add(options.deterministic, "cuda-deterministic", "The same bits in every run: choose no algorithm by timing");
  cli.Add(options.graphs, "cuda-graphs", "Capture work that recurs as CUDA graphs, and replay it");
  cli.Add(own->tf32, "cuda-use-tf32-compute", "On a GPU, the same as --precision=tf32");
  cli.Ignore("cuda-use-tensor-cores", false);
  AddThreadsFlag(cli);
  cli.AfterParsing([own, &cli] { own->ApplyTo(cli.context()); });
  AddArithmeticFlags(cli);
}

void RefuseInt8(CommandLine& cli) {
  cli.AfterParsing([&cli] {
    if (cli.context().precision == Precision::kInt8)
      Fail(ErrorKind::kBadSetting, "--precision=int8 is for nnet3-compute, the decoders and nnet3-transcribe");
  });
}

void Declare(CommandLine& cli, DistributedOptions& options) {
  cli.Add(options.mode, "distributed",
          "Under mpirun or srun. allreduce: split each minibatch across the ranks; average: give each its own, and "
          "average the models; no")
      .OneOf({"no", "allreduce", "average"});
  cli.Add(options.average_period, "average-period", "Each rank's minibatches between averages").Positive();
  cli.Add(options.timeout, "distributed-timeout", "Seconds to wait for a rank that does not answer; 0 for ever")
      .AtLeast(0);
  cli.AfterParsing([&] { train::JoinRanks(options, cli.context()); });
}

}  // namespace doppio::nnet3bin
