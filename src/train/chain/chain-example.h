// Training examples for LF-MMI ("cegs").
#pragma once

#include <span>
#include <string>
#include <vector>

#include "chain/supervision.h"
#include "train/egs/edit.h"
#include "train/egs/merge.h"
#include "train/egs/utterance-source.h"
#include "train/example.h"

namespace doppio::train {

// The supervision of one output node. Its rows are time-major, unlike those of the inputs: row j * sequences + n is
// sequence n at time first_t + j * t_step.
struct ChainOutput {
  std::string name = "output";
  int32_t first_t = 0;
  int32_t t_step = 1;
  chain::Supervision supervision;
  std::vector<float> deriv_weights;  // One per row. Empty means 1.

  std::vector<Index> Indexes() const;
  std::vector<int32_t> LastTimes() const;  // Of each sequence.
};

struct ChainExample {
  std::vector<NnetIo> inputs;
  std::vector<ChainOutput> outputs;
};

void Read(Reader& in, ChainExample& example);
void Write(Writer& out, const ChainExample& example);

// For Dealer.
int32_t NumSequences(const ChainExample& example);
ChainExample SelectSequences(ChainExample example, int32_t first, int32_t count);

// For MergeExamples.
ExampleStructure StructureOf(const ChainExample& example);
ChainExample Merge(std::span<const ChainExample> members, bool compress);
std::string LanguageSuffix(const ChainExample& example);  // "?lang=x" if the first output is "output-x".

// For CopyExamples.
void ScaleOutput(ChainExample& example, float weight);
void RenameOutput(ChainExample& example, const std::string& name);

// Moves the inputs by the shift and the outputs by the nearest multiple of their step, so that the network sees
// other frames of the same audio. Then cuts the input to the contexts.
void ShiftAndTrim(const FrameEdits& options, ChainExample& example);

// The inputs of the chunk, with this supervision.
ChainExample MakeExample(SourceUtterance& utterance, const Chunk& chunk, chain::Supervision supervision);

}  // namespace doppio::train
