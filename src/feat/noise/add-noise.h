// Adds noise to a table of audio: wav-add-noise.
#pragma once

#include <cstdint>
#include <string>

#include "base/flags.h"
#include "feat/noise/noise-bank.h"
#include "feat/noise/noise-mixer.h"

namespace doppio {

struct AddNoiseOptions {
  NoiseBankOptions bank;
  NoiseMixOptions mix;
  int32_t num_threads = 1;
  int32_t srand = 0;
  int32_t epoch = 0;
  std::string write_mix_info;

  void Declare(Flags& flags);
};

void AddNoiseToTable(const AddNoiseOptions& options, const std::string& noise, const std::string& wav_rspecifier,
                     const std::string& wspecifier);

}  // namespace doppio
