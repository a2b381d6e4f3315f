// What a run found in each utterance when it began. With it, the same command goes on with the same plan after some
// recordings have been lost or changed, and can tell which.
#pragma once

#include <map>
#include <string>

#include "data/data-dir.h"
#include "fit/data/signal.h"
#include "io/reader.h"
#include "io/writer.h"

namespace doppio::fit {

struct Manifest {
  static constexpr int32_t kFormatVersion = 1;

  struct Entry {
    bool dropped = false;
    Measures measures;
    std::string speaker;
    std::string text;
  };
  using List = std::map<std::string, Entry, std::less<>>;

  bool empty() const { return train.empty(); }

  List train;  // By the data directory that they came from.
  List valid;
};

void Read(Reader& in, Manifest& manifest);
void Write(Writer& out, const Manifest& manifest);

// Puts back, without their audio, the utterances that have gone from the directory, if they are no more than this share
// and none has come. Returns how many.
int64_t RestoreUnlisted(const Manifest::List& list, double most, data::DataDir& dir);

}  // namespace doppio::fit
