#include "audio/noise/pack.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void WavPackNoise(CommandLine& cli) {
  cli.Usage("Decodes, downmixes and resamples noise once, into one indexed file for wav-add-noise.",
            "wav-pack-noise --sample-frequency=16000 scp:noise.scp noise.pack");
  audio::PackOptions options;
  cli.Add(options.sample_frequency, "sample-frequency", "Sample rate of the speech that it is for, in Hz")
      .Between(1, audio::PackOptions::kHighestRate);
  cli.Add(options.noise_channel, "noise-channel", "Channel to keep, from 0; -1 takes the mean of all").AtLeast(-1);
  const auto [noise, pack] = cli.Parse("noise-rspecifier", "pack-out");
  audio::WriteNoisePack(options, noise, pack);
}

}  // namespace doppio::nnet3bin
