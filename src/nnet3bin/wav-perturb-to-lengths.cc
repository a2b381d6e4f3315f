#include "base/command-line.h"
#include "base/error.h"
#include "feat/perturb-speed.h"
#include "io/tally.h"

namespace doppio {

void WavPerturbToLengths(CommandLine& cli) {
  cli.Usage(
      "Changes the speed and pitch of each utterance by about the given factor, so that its features have one of "
      "a few lengths. Flat-start examples of equal length can share a minibatch.",
      "wav-perturb-to-lengths --speed=1.1 --prefix=sp1.1- scp:wav.scp ark,scp:fast.ark,fast.scp");
  AllowedLengthOptions options;
  double speed = 1;
  std::string prefix;
  cli.Add(options);
  cli.Add(speed, "speed", "Factor on the speed, before rounding to an allowed length").Between(0.25, 4);
  cli.Add(prefix, "prefix", "Put in front of each key");
  const auto [input, output] = cli.Parse("wav-rspecifier", "wav-wspecifier");

  TableWriter<Wave> writer(output);
  TableReader<Wave> reader(input);
  Tally tally(input);
  for (const TableEntry<Wave>& entry : reader) {
    WarnIfCutShort(entry.key, reader.origin(), entry.value);
    writer.Write(prefix + entry.key, WithContext(reader.origin() + ": utterance", entry.key,
                                                 [&] { return PerturbToAllowedLength(entry.value, speed, options); }));
    tally.Done();
  }
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio
