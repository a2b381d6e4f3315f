// What a run found in each utterance when it began. With it, the same command goes on with the same plan after some
// recordings have been lost or changed, and can tell which. It also spares a resumed run the pass over the audio.
#pragma once

#include <map>
#include <string>

#include "base/function-ref.h"
#include "data/data-dir.h"
#include "fit/data/cuts.h"
#include "fit/data/signal.h"
#include "io/reader.h"
#include "io/writer.h"

namespace doppio::fit {

struct Manifest {
  static constexpr int32_t kFormatVersion = 2;

  struct Entry {
    bool dropped = false;
    Measures measures;
    std::string speaker;
    std::string text;
    std::string cause;  // Why it was dropped.
  };
  using List = std::map<std::string, Entry, std::less<>>;

  bool empty() const { return train.empty(); }

  List train;  // By the data directory that they came from.
  List valid;

  // Version 1 has none of these, and no causes.
  Cuts cuts;
  DoubleMatrix global_stats;
  feat::SpeakerStats speaker_stats;
};

void Read(Reader& in, Manifest& manifest);
// To save memory, it leaves out the speakers and texts of the utterances that are `listed` elsewhere.
void Read(Reader& in, Manifest& manifest, FunctionRef<bool(std::string_view)> listed);
void Write(Writer& out, const Manifest& manifest);

// Puts back, without their audio, the utterances that have gone from the directory, if they are no more than this share
// and none has come. Returns how many.
int64_t RestoreUnlisted(const Manifest::List& list, double most, data::DataDir& dir);

}  // namespace doppio::fit
