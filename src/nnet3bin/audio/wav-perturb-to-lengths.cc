#include "feat/perturb-speed.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void WavPerturbToLengths(CommandLine& cli) {
  cli.Usage(
      "Changes the speed and pitch of each utterance by about the given factor, so that its features have one of "
      "a few lengths. Flat-start examples of equal length can share a minibatch.",
      "wav-perturb-to-lengths --speed=1.1 --prefix=sp1.1- scp:wav.scp ark,scp:fast.ark,fast.scp");
  feat::AllowedLengthOptions options;
  double speed = 1;
  std::string prefix;
  cli.Add(options.length_ratio, "length-ratio", "Ratio of each allowed length to the one before").Between(1, 2);
  cli.Add(options.frame_subsampling_factor, "frame-subsampling-factor",
          "Allowed lengths are multiples of this many frames")
      .Between(1, 100);
  cli.Add(options.frame_length, "frame-length", "Window of the features to come, in milliseconds").Between(1, 1000);
  cli.Add(options.frame_shift, "frame-shift", "Their frame shift, in milliseconds").Between(1, 1000);
  cli.Add(speed, "speed", "Factor on the speed, before rounding to an allowed length").Between(0.25, 4);
  cli.Add(prefix, "prefix", "Put in front of each key");
  const auto [input, output] = cli.Parse("wav-rspecifier", "wav-wspecifier");

  io::TableWriter<audio::Wave> writer(output);
  io::TableReader<audio::Wave> reader(input);
  Tally tally(input);
  for (const io::TableEntry<audio::Wave>& entry : reader) {
    WithContext(reader.origin() + ": key", entry.key, [&] { audio::CheckIsWhole(entry.value); });
    writer.Write(prefix + entry.key, WithContext(reader.origin() + ": utterance", entry.key, [&] {
                   return feat::PerturbToAllowedLength(entry.value, speed, options);
                 }));
    tally.Done();
  }
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio::nnet3bin
