// The i-vectors that go with utterances.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/flags.h"
#include "io/matrix.h"
#include "io/table.h"

namespace doppio {

// The i-vectors of one utterance: none, a single row, or a row every `period` frames.
struct Ivectors {
  Matrix rows;
  int32_t period = 0;
};

struct IvectorOptions {
  std::string ivectors;
  std::string online_ivectors;
  int32_t online_ivector_period = 0;
  std::string utt2spk;

  void Declare(Flags& flags);
};

class IvectorLookup {
 public:
  explicit IvectorLookup(const IvectorOptions& options);

  // Nothing if a table is given but lacks the utterance.
  std::optional<Ivectors> Find(const std::string& utterance);
  void Close();

 private:
  std::optional<TableLookup<Vector>> per_utterance_;
  std::optional<TableLookup<Matrix>> online_;
  int32_t period_;
};

}  // namespace doppio
