// Recordings that cannot be read from the middle, such as those of commands and lossy files. Their samples wait in a
// temporary file, so that they are not decoded anew for each segment.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "audio/disk-file.h"
#include "base/function-ref.h"
#include "data/data-dir.h"

namespace doppio::data {

// Several threads may use it. It takes at most half of the free space in $TMPDIR; what does not fit is decoded again.
class Spool : Pinned {
 public:
  enum class Keep { kAtOnce, kOnSecondUse };

  // Gives one spool to all the segments among these.
  static void Share(std::span<Utterance> utterances, Keep keep);

  explicit Spool(Keep keep) : keep_(keep) {}

  // Whether it has been asked for this recording.
  bool Knows(const std::string& recording);

  // The segment if its recording is here. Otherwise it calls `decode` for the whole recording, and cuts that.
  audio::Wave Read(const std::string& recording, audio::Segment segment, FunctionRef<const audio::Wave&()> decode);

 private:
  struct Entry {
    std::mutex mutex;  // Held while it is decoded, so that other threads wait for that.
    int decodings = 0;
    std::optional<int64_t> offset;  // Its channels follow one another.
    bool narrow = false;            // Whether it is stored in 16 bits, which is exact for it.
    int32_t sample_rate = 0;
    int32_t channels = 0;
    int32_t length = 0;
    int64_t missing_samples = 0;
  };

  void Store(const audio::Wave& wave, Entry& entry);
  audio::Wave Fetch(const Entry& entry, audio::Segment segment);

  Keep keep_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::mutex append_mutex_;
  audio::NoiseCounters counters_;
  std::optional<audio::DiskFile> file_;
  int64_t room_ = 1;  // In bytes. It is measured when the file is made.
};

}  // namespace doppio::data
