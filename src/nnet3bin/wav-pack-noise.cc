#include "base/command-line.h"
#include "feat/noise/pack.h"

namespace doppio {

void WavPackNoise(CommandLine& cli) {
  cli.Usage("Decodes, downmixes and resamples noise once, into one indexed file for wav-add-noise.",
            "wav-pack-noise --sample-frequency=16000 scp:noise.scp noise.pack");
  PackOptions options;
  cli.Add(options);
  const auto [noise, pack] = cli.Parse("noise-rspecifier", "pack-out");
  WriteNoisePack(options, noise, pack);
}

}  // namespace doppio
