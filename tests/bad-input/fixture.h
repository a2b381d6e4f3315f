// Unclean files and ordinary faults, given to the real tools. In the suites whose names end in "Row", a test is one
// kind of input that trips Kaldi or might, in all its forms.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <string_view>

#include "io/matrix.h"
#include "support/outcomes.h"
#include "support/workspace.h"

namespace doppio::testing {

// It takes 5 features, gives 7 classes, and needs 2 frames on the left and 1 on the right.
inline const std::string kNetwork = R"(input-node name=input dim=5
component name=hidden type=TdnnComponent input-dim=5 output-dim=12 time-offsets=-1,0,1
component-node name=hidden component=hidden input=input
component name=relu type=RectifiedLinearComponent dim=12
component-node name=relu component=relu input=hidden
component name=final type=AffineComponent input-dim=24 output-dim=7 learning-rate=0.01
component-node name=final component=final input=Append(Offset(relu, -1), relu)
component name=softmax type=LogSoftmaxComponent dim=7
component-node name=softmax component=softmax input=final
output-node name=output input=softmax
)";

// The start of a command that makes examples for it.
inline const std::string kGetEgs = "nnet3-get-egs --num-pdfs=7 --num-frames=4 --left-context=2 --right-context=1 ";

class BadInput : public ::testing::Test {
 protected:
  // As in support/outcomes.h.
  CommandResult Refused(std::string_view command, const Facts& facts) const;
  void Same(std::string_view clean_command, std::string_view command) const;
  std::string ResultOf(std::string_view command) const;
  Success Warned(std::string_view command, const Facts& facts) const;

  void MakeModel(const std::string& config = kNetwork, std::string_view name = "net.raw") const;

  // The keys are u1 to u4 in all of these.
  static std::map<std::string, Matrix> Features(int32_t dim = 5);  // Of 20 frames
  static std::string Labels();                                     // Posteriors, in text
  void MakeFeatures() const;                                       // feats.ark, feats.scp and labels
  void MakeAudio() const;                                          // u1.wav and so on, and wav.scp

  // Also the model and the features. "egs" has 20 examples, and "merged" 10 minibatches; both are uncompressed.
  void MakeExamples() const;

  // "trans", a transition model of 8 pdfs, with its "tree".
  void MakeTransitions() const;

  Workspace work_;
};

}  // namespace doppio::testing
