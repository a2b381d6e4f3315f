// An acoustic model, as .mdl files hold it.
#pragma once

#include <string>

#include "hmm/transition-model.h"
#include "nnet3/graph/nnet.h"

namespace doppio::nnet3 {

struct AcousticModel {
  hmm::TransitionModel transitions;
  Nnet nnet;
  Vector priors;  // One probability per pdf; empty for chain models.

  // The dimension of the network's output.
  int32_t OutputDim() const;

  // Fails unless the network has an output for each pdf, and puts it in test mode.
  void PrepareForSearch();

  // From one count per pdf, which is scaled to sum to 1 and then floored.
  void SetPriors(const DoubleVector& counts, float floor);
};

void Read(Reader& in, AcousticModel& model);
void Write(Writer& out, const AcousticModel& model);

// The text of nnet3-am-info.
std::string Info(const AcousticModel& model);

// For use in decoding: also fails if the network is not finite.
AcousticModel ReadAcousticModel(const std::string& rxfilename);

}  // namespace doppio::nnet3
