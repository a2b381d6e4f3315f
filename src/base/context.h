// What Doppio takes from its caller, in place of process-wide settings. A model or a trainer keeps a context, and makes
// it current on every thread that works for it, so that kernels and log lines need no argument for it.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/pinned.h"

namespace doppio {

namespace cluster {
class Ranks;
}
namespace cudamatrix {
class Gpu;
}

// Of the operands of the layers' products. Their sums, and parameters, statistics and objectives, are always in fp32 or
// better. A device that lacks a precision computes in fp32.
enum class Precision {
  kFp32,
  kTf32,          // Only on a GPU.
  kBf16,          // On a GPU, or a processor with AVX512-BF16 or AMX, which also stores activations in it.
  kBf16Emulated,  // Rounds in the same places, and multiplies in fp32: bf16's results anywhere, without its speed.
  kInt8           // Only on the CPU, and only to run a trained model.
};

enum class LogLevel { kError, kWarning, kInfo, kDetail };

// Gets each message, without a prefix or a final newline. Several threads may call it at once.
using LogSink = std::function<void(LogLevel level, std::string_view text)>;

struct Context {
  cudamatrix::Gpu* gpu = nullptr;  // From OpenGpu. Null for the CPU.
  Precision precision = Precision::kFp32;
  int threads = 0;                  // 0 for OpenMP's own count: OMP_NUM_THREADS, else all usable cores.
  LogSink log;                      // Empty for standard error.
  int verbosity = 0;                // Above 0 adds details, and below 0 leaves only warnings and errors.
  cluster::Ranks* ranks = nullptr;  // Of a distributed job. Null for a process that works alone.
  bool run_commands = false;        // Whether a line of a script file, such as wav.scp, may run a command.
  std::string tool;                 // Set by the launcher. It heads log lines, and makes messages name flags.
  bool commands_forbidden = false;  // Set by the launcher, for messages: whether no flag could allow that.
};

// That of this thread's innermost scope, or else a default one.
const Context& CurrentContext();

// Makes a context current on this thread while it lives. The context must outlive it, and later changes to it count.
class ContextScope : Pinned {
 public:
  explicit ContextScope(const Context& context);
  explicit ContextScope(Context&&) = delete;
  ~ContextScope();

 private:
  const Context* outer_;
};

}  // namespace doppio
