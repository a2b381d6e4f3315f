// The i-vectors that go with utterances.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "feat/ivector/ivectors.h"
#include "io/table.h"

namespace doppio::data {

struct IvectorOptions {
  std::string ivectors;
  std::string online_ivectors;
  int32_t online_ivector_period = 0;
  std::string utt2spk;
};

// Several threads may use it.
class IvectorLookup {
 public:
  explicit IvectorLookup(const IvectorOptions& options);

  // Nothing if a table is given but lacks the utterance.
  std::optional<feat::Ivectors> Find(const std::string& utterance);

  // The same, but that is an Error.
  feat::Ivectors Get(const std::string& utterance);

  void Close();

 private:
  std::mutex mutex_;
  std::optional<io::TableLookup<Vector>> per_utterance_;
  std::optional<io::TableLookup<Matrix>> online_;
  int32_t period_;
};

}  // namespace doppio::data
