// Checks that a data directory is as Kaldi's recipes need it: every table sorted, and all with the same utterances.
#pragma once

#include <cstdint>
#include <string>

namespace doppio::data {

struct ValidateDataOptions {
  bool no_feats = false;
  bool no_text = false;
  bool no_wav = false;
  bool no_spk_sort = false;
  int32_t max_warnings = 20;
};

// The first fault is an Error, and the others are warnings before it.
void ValidateDataFolder(const ValidateDataOptions& options, const std::string& folder);

}  // namespace doppio::data
