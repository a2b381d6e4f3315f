// PyPI's vosk package, with its own library and with ours copied in.

#include <regex>
#include <sstream>

#include "support/data.h"
#include "support/expect.h"
#include "support/speakers.h"
#include "support/tones.h"

namespace doppio::testing {
namespace {

// The numbers of one member, wherever it occurs.
Vector NumbersOf(const std::string& key, const std::string& text) {
  const std::regex member("\"" + key + "\" : \\[?([-0-9., ]+)");
  Vector numbers;
  for (auto match = std::sregex_iterator(text.begin(), text.end(), member); match != std::sregex_iterator(); ++match) {
    std::istringstream list((*match)[1].str());
    for (float number = 0; list >> number; list.ignore()) numbers.push_back(number);
  }
  return numbers;
}

std::string WithoutMeasures(const std::string& text) {
  return std::regex_replace(text, std::regex(R"(-?[0-9]+\.[0-9]{6}|confidence="[^"]*"|"spk_frames" : [0-9]+)"), "N");
}

TEST(Libvosk, AnswersAsVoskDoes) {
  const Workspace work;
  WriteToneCorpus(work, "train", 60, 1);
  WriteSpeakerModel(work, "speakers");
  Vector samples = SpeakTones("cab be bad cab be", 8000, 1).samples;
  samples.resize(samples.size() + 24000);
  for (const float sample : SpeakTones("be cab cab bad", 8000, 2).samples) samples.push_back(sample);
  work.Write("a.wav", WavBytes(samples, 8000));
  work.Run(kFitTones + fmt::format(R"sh(--num-epochs=15 --precision=fp32 train own; nnet3-export own model
    python=$({} oracle {})/python
    mkdir ours; cp -r "$("$python" -c 'import vosk; print(vosk.__path__[0])')" ours
    cp "$(dirname "$(command -v nnet3-fit)")/../lib/vosk/libvosk.so" ours/vosk
    call() {{ "$python" {} model speakers a.wav "cab be bad"; }}
    call >theirs.txt; PYTHONPATH=ours call >ours.txt)sh",
                                   SourcePath("tools/install-python.sh"), SourcePath("tests/oracle/requirements.txt"),
                                   SourcePath("tests/oracle/call_vosk.py")));
  const std::string ours = work.Read("ours.txt");
  const std::string theirs = work.Read("theirs.txt");
  EXPECT_THAT(theirs, Mentions("cab be bad cab be", "\"spk\"", "partial_result"));
  EXPECT_NE(ours, theirs) << "the same library has answered twice";
  EXPECT_EQ(WithoutMeasures(ours), WithoutMeasures(theirs));
  for (const auto& [key, tolerance] :
       {std::pair{"start", 0.1F}, {"end", 0.1F}, {"conf", 0.1F}, {"spk", 0.1F}, {"spk_frames", 10.0F}}) {
    EXPECT_THAT(NumbersOf(key, ours), ::testing::Pointwise(::testing::FloatNear(tolerance), NumbersOf(key, theirs)))
        << key;
  }
}

}  // namespace
}  // namespace doppio::testing
