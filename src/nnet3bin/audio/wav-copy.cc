#include "audio/wave.h"
#include "io/specifier.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void WavCopy(CommandLine& cli) {
  cli.Usage("Copies audio, from a table to a table or from a file to a file, as 16-bit WAV.",
            "wav-copy scp:wav.scp ark:-");
  const auto [input, output] = cli.Parse("wav-rspecifier-or-file", "wav-wspecifier-or-file");
  if (io::IsTableSpecifier(input) != io::IsTableSpecifier(output)) Fail("give two tables or two files");
  if (io::IsTableSpecifier(input)) {
    return MapTable<audio::Wave>(input, output, "recording",
                                 [&, source = input](const std::string& key, audio::Wave& wave) {
                                   audio::WarnIfCutShort(key, source, wave);
                                   return std::move(wave);
                                 });
  }
  Output file(output);
  ByteReader bytes = OpenInput(input);
  const audio::Wave wave = WithContext(bytes.name(), [&] { return audio::ReadWave(bytes); });
  bytes.Close();
  audio::WarnIfCutShort(input, input, wave);
  Writer writer(file, true);
  audio::WriteWave(writer, wave);
  file.Commit();
}

}  // namespace doppio::nnet3bin
