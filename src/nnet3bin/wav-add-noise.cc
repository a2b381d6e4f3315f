#include <malloc.h>

#include "base/command-line.h"
#include "feat/noise/add-noise.h"

namespace doppio {

void WavAddNoise(CommandLine& cli) {
  cli.Usage(
      "Adds random excerpts of background noise to audio. The noise is a table of audio, or a pack from "
      "wav-pack-noise.",
      "wav-add-noise --min-snr=5 --max-snr=20 scp:noise.scp scp:wav.scp ark:- | compute-fbank-feats ark:- "
      "ark:feats.ark");
  AddNoiseOptions options;
  cli.Add(options);
  const auto [noise, input, output] = cli.Parse("noise-rspecifier-or-pack", "wav-rspecifier", "wav-wspecifier");
#ifdef M_TRIM_THRESHOLD
  // Otherwise glibc hands each utterance's buffers back to the system, and a third of the time goes on page faults.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 4 << 20);
#endif
  AddNoiseToTable(options, noise, input, output);
}

}  // namespace doppio
