// Transcripts as people write them, lexicons with numbers, a whole audio file with a false header, a run's
// manifest, and subtitles.

#include "audio/wave.h"
#include "base/text.h"
#include "base/unicode.h"
#include "data/subtitles.h"
#include "fit/data/manifest.h"
#include "fit/data/spelling.h"
#include "fuzz/targets/harness.h"
#include "fuzz/targets/targets.h"
#include "io/bytes.h"
#include "support/data.h"

namespace doppio::testing {
namespace {

void RunWrittenText(std::string_view bytes) {
  const std::vector<std::string> parts = SplitParts(bytes, 2);
  lang::Lexicon lexicon;
  Attempt([&] { lexicon = lang::ReadLexicon(MemoryFile(parts[1]).path()); });
  data::DataDir dir;
  for (const std::string_view line : Split(parts[0], '\n')) {
    const std::vector<std::string_view> pieces = SplitAtAnySpace(line);
    dir.utterances.push_back({.words = data::Transcript::Of(pieces)});
  }
  const fit::Spelling spelling(lexicon, std::array{&dir});
  for (const data::Utterance& utterance : dir.utterances) {
    for (const std::string& word : utterance.words.value().ToList()) {
      Require(SplitWords(word).size() == 1 && Trim(word) == word, "a word without spaces");
      fit::Spell(spelling.Of(word));
    }
  }
}

void RunWholeAudio(std::string_view bytes) {
  ByteReader file(OpenString(std::string(bytes)), "audio");
  const audio::Wave wave = audio::ReadWave(file);
  Require(wave.length() > 0 && wave.sample_rate > 0 && wave.missing_samples >= 0, "usable audio");
}

void RunManifest(std::string_view bytes) {
  fit::Manifest manifest;
  io::Decode(std::string(bytes), "manifest", [&](Reader& in) { Read(in, manifest); });
  data::DataDir dir;
  fit::RestoreUnlisted(manifest.train, 1, dir);
  Require(dir.utterances.size() == manifest.train.size(), "all utterances back");
}

void RunSubtitles(std::string_view bytes) {
  for (const data::Cue& cue : data::ReadCues(MemoryFile(bytes).path()))
    Require(cue.times.begin >= 0 && cue.times.end >= 0 && cue.text.size() <= 2 * bytes.size(), "a usable cue");
}

void RunUntidy(std::string_view bytes) { RunChosen(bytes, {RunWrittenText, RunWholeAudio, RunManifest, RunSubtitles}); }

Seeds UntidySeeds() {
  using namespace std::string_literals;
  const std::string wav = WavBytes(SpeechLikeSamples(40, 0), 8000);
  const std::string flac = "fLaC\x80\0\0\x22\0\x10\0\x10\0\0\0\0\0\0\1\xf4\0\xf0\0\0\0\3"s + std::string(16, '\0') +
                           "\xff\xf8\x64\x08\0\2\xed\2\1\0\xfe\0\x7f\0\x2e\x6f"s;
  const std::string au = ".snd\0\0\0\x18\0\0\0\x08\0\0\0\3\0\0\x1F\x40\0\0\0\1"s + "01234567";
  const fit::Manifest manifest{{{"a", {false, {800, 8}, "ann", "one two"}}, {"b", {true}}}};
  return {"a\u201CIt\u2019s 'a.m.', <noise> e\u0301\u00A0[a b] well-known\nNo!" + kNextPart +
              "NO\t0.9\t0.1\t1\t1\tN OW\na.m. EY\n",
          "b" + wav + "LIST\4\0\0\0INFO"s,
          "b" + wav + wav.substr(44),
          "b" + wav + wav,
          "b" + flac,
          "b" + au,
          "d1\n00:00:01,5 --> 00:02.0 x\n{\\an8}<i>a &amp;</i>\n2\n0:3 --> 0:4\nb\n",
          "c" + io::Encode([&](Writer& out) { Write(out, manifest); })};
}

}  // namespace

const FuzzTarget kUntidyTarget{"untidy", RunUntidy, UntidySeeds};

}  // namespace doppio::testing
