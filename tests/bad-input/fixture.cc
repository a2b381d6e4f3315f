#include "bad-input/fixture.h"

#include "support/data.h"

namespace doppio::testing {

CommandResult BadInput::Refused(std::string_view command, const Facts& facts) const {
  return ExpectRefusal(work_, command, facts);
}

void BadInput::Same(std::string_view clean_command, std::string_view command) const {
  ExpectSameAsClean(work_, clean_command, command);
}

std::string BadInput::ResultOf(std::string_view command) const { return Succeed(work_, command).result; }

Success BadInput::Warned(std::string_view command, const Facts& facts) const {
  Success success = Succeed(work_, command);
  ExpectWarning(success.err, facts);
  return success;
}

void BadInput::MakeModel(const std::string& config, std::string_view name) const {
  work_.Write("model.config", config);
  work_.Run(fmt::format("nnet3-init model.config {}", name));
}

std::map<std::string, Matrix> BadInput::Features(int32_t dim) {
  std::map<std::string, Matrix> features;
  for (int32_t u = 1; u <= 4; ++u) features[fmt::format("u{}", u)] = GaussianMatrix(20, dim, u);
  return features;
}

std::string BadInput::Labels() {
  std::string labels;
  for (int32_t u = 1; u <= 4; ++u) {
    labels += fmt::format("u{}", u);
    for (int32_t t = 0; t < 20; ++t) labels += fmt::format(" [ {} 1 ]", (u + t) % 7);
    labels += "\n";
  }
  return labels;
}

void BadInput::MakeFeatures() const {
  WriteTable(fmt::format("ark,scp:{},{}", work_.Path("feats.ark"), work_.Path("feats.scp")), Features());
  work_.Write("feats.scp", Replaced(work_.Read("feats.scp"), work_.Path(""), ""));
  work_.Write("labels", Labels());
}

void BadInput::MakeAudio() const {
  std::string script;
  for (int32_t u = 1; u <= 4; ++u) {
    work_.Write(fmt::format("u{}.wav", u), WavBytes(SpeechLikeSamples(2000, u), 16000));
    script += fmt::format("u{0} u{0}.wav\n", u);
  }
  work_.Write("wav.scp", script);
}

void BadInput::MakeExamples() const {
  MakeModel();
  MakeFeatures();
  work_.Run(kGetEgs +
            "--compress=false ark:feats.ark ark:labels ark:egs; nnet3-merge-egs --minibatch-size=2 ark:egs ark:merged");
}

void BadInput::MakeTransitions() const {
  work_.Write("lexicon", "A a\nB b\nC c\n");
  work_.Run(
      "prepare-lang --position-dependent-phones=false lexicon lang; make-flat-start-tree --type=mono lang tree trans");
}

}  // namespace doppio::testing
