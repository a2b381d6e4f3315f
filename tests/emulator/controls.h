// What tests can ask of the emulated GPU. They find it in the module by the name DoppioEmulatorControls.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cudamatrix/views.h"

namespace doppio::emulator {

enum class Mistake {
  kWriteJustBeyond,
  kWriteFarBeyond,
  kHostPointer,
  kReadUnwritten,
  kMissingBarrier,
  kPartialBarrier,
  kAllocateInCapture,
  kWaitInCapture,
  kCaptureHostPointer,
  kReplayFreedMemory,
  kSwappedLeadingDimensions,
  kNone,  // The same product, done right.
};

struct Controls {
  // Counted by the stand-ins themselves.
  int64_t convolutions[3] = {};  // Forward, backward-data, backward-filter.
  int64_t waits = 0;
  int64_t kernels = 0;      // That have run, library calls included.
  int64_t submissions = 0;  // To a stream.

  float convolution_milliseconds = 0.5F;  // A GEMM takes 1.
  bool supports_convolutions = true;
  bool runs_convolutions = true;  // If not, it refuses only once it is asked to run.
  bool supports_epilogues = true;
  bool instantiates_graphs = true;
  size_t memory_limit = SIZE_MAX;

  // Runs faulty device code that writes to `out`. A product is of a and b.
  void (*plant)(Mistake mistake, ConstCuSubMatrix a, ConstCuSubMatrix b, CuSubMatrix out) = nullptr;
};

}  // namespace doppio::emulator

extern "C" doppio::emulator::Controls* DoppioEmulatorControls();
