// Repairs what can be repaired in a data directory without a guess.
#pragma once

#include <cstdint>
#include <string>

namespace doppio::data {

struct FixDataOptions {
  bool drop_missing_audio = false;
  int32_t max_warnings = 20;
};

// Rewrites the tables as plain, sorted text, keeps the utterances that all of them know, and makes spk2utt, and utt2spk
// if it is missing. A file that changes is first copied to a new folder in <folder>/.backup. If something is ambiguous,
// or no utterance would be left, that is an Error and nothing changes.
void FixDataFolder(const FixDataOptions& options, const std::string& folder);

}  // namespace doppio::data
