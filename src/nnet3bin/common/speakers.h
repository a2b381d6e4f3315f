#pragma once

#include <string>
#include <utility>
#include <vector>

#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

// Calls visit(utterance, value, whether it is its speaker's first) in the order of a spk2utt table. The tally is told
// of the utterances that have no value.
template <typename T>
void ForEachBySpeaker(const std::string& spk2utt, const std::string& rspecifier, Tally& tally,
                      FunctionRef<void(const std::string&, const T&, bool)> visit) {
  io::TableLookup<T> values(rspecifier);
  for (const auto& [speaker, utterances] : io::TableReader<std::vector<std::string>>(spk2utt)) {
    bool first = true;
    for (const std::string& utterance : utterances) {
      if (const T* value = values.Find(utterance)) {
        WithContext(rspecifier + ": utterance", utterance,
                    [&] { visit(utterance, *value, std::exchange(first, false)); });
      } else {
        tally.Skip(utterance, "it is not in " + rspecifier);
      }
    }
  }
  values.Close();
}

}  // namespace doppio::nnet3bin
