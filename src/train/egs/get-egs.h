// Makes frame-level examples from features, with class posteriors or matrices as their targets.
#pragma once

#include <cstdint>
#include <string>

#include "base/flags.h"
#include "train/egs/utterance-source.h"

namespace doppio {

struct FrameEgsOptions {
  GetEgsOptions common;
  int32_t num_pdfs = -1;
  int32_t targets_length_tolerance = 2;

  void Declare(Flags& flags);
};

void GetFrameExamples(const FrameEgsOptions& options, const std::string& features_rspecifier,
                      const std::string& posteriors_rspecifier, const std::string& wspecifier);

struct DenseEgsOptions {
  GetEgsOptions common;
  int32_t num_targets = -1;
  int32_t targets_length_tolerance = 2;

  void Declare(Flags& flags);
};

void GetDenseExamples(const DenseEgsOptions& options, const std::string& features_rspecifier,
                      const std::string& targets_rspecifier, const std::string& wspecifier);

}  // namespace doppio
