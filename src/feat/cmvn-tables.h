// CMVN over tables: compute-cmvn-stats and apply-cmvn. The statistics are a table, by utterance or by speaker, or one
// matrix for all in a plain file.
#pragma once

#include <string>

#include "base/flags.h"
#include "feat/cmvn.h"

namespace doppio {

struct CmvnStatsOptions {
  bool binary = true;
  std::string spk2utt;
  std::string weights;

  void Declare(Flags& flags);
};

void ComputeCmvnTable(const CmvnStatsOptions& options, const std::string& features_rspecifier,
                      const std::string& stats);

void ApplyCmvnTable(const CmvnOptions& options, const std::string& stats, const std::string& utt2spk_rspecifier,
                    const std::string& features_rspecifier, const std::string& wspecifier);

}  // namespace doppio
