// Operations on a whole network.
#pragma once

#include <string>
#include <vector>

#include "nnet3/graph/nnet.h"

namespace doppio {

int64_t NumParameters(const Nnet& nnet);

// These act on trainable parameters and on statistics; settings stay as they are.
void Scale(float scale, Nnet& nnet);
void Add(float scale, const Nnet& other, Nnet& nnet);  // The error names the first component that differs.
void ZeroStats(Nnet& nnet);

// Stores the rate times each component's factor.
void SetLearningRate(float rate, Nnet& nnet);

void SetBatchNormTestMode(bool test_mode, Nnet& nnet);
void SetDropoutTestMode(bool test_mode, Nnet& nnet);

// Both test modes.
void PrepareForTest(Nnet& nnet);

// Replaces each repeated affine, also inside a composite, by a block affine that computes the same.
void ConvertRepeatedToBlock(Nnet& nnet);

// For each node, whether some output depends on it; and for each component, whether some node runs it.
std::vector<bool> UsedNodes(const Nnet& nnet);
std::vector<bool> UsedComponents(const Nnet& nnet);
void WarnOfOrphans(const Nnet& nnet);

// The text of nnet3-info.
std::string Info(const Nnet& nnet);

}  // namespace doppio
