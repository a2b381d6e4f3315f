// Copies features, a table or a single matrix, and changes their form: copy-feats.
#pragma once

#include <cstdint>
#include <string>

#include "base/flags.h"

namespace doppio {

struct CopyFeaturesOptions {
  bool binary = true;
  bool compress = false;
  int32_t compression_method = 1;
  bool htk_in = false;
  bool sphinx_in = false;
  std::string write_num_frames;

  void Declare(Flags& flags);
};

void CopyFeatures(const CopyFeaturesOptions& options, const std::string& input, const std::string& output);

}  // namespace doppio
