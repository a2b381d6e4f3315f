#include "train/chain/chain-example.h"

#include <algorithm>

#include "base/error.h"
#include "base/integer-math.h"
#include "io/finite.h"

namespace doppio::train {
namespace {

// Older files have <DW>, with each weight as a byte in binary mode.
std::vector<float> ReadDerivWeights(Reader& in) {
  if (in.Accept("<DW2>")) return ReadValue<Vector>(in);
  if (!in.Accept("<DW>")) return {};
  if (!in.binary()) return ReadValue<Vector>(in);
  if (in.bytes().Peek() != 1) in.Unexpected("a list of bytes");
  in.bytes().Skip(1);
  int32_t count = 0;
  in.ReadRaw(&count, sizeof count);
  in.CheckCount(count, 1, "derivative weights");
  std::vector<uint8_t> bytes(count);
  in.ReadRaw(bytes.data(), bytes.size());
  std::vector<float> weights(count);
  std::transform(bytes.begin(), bytes.end(), weights.begin(), [](uint8_t byte) { return byte / 255.0F; });
  return weights;
}

void SetTimes(const std::vector<Index>& indexes, ChainOutput& output) {
  constexpr int32_t kLatestTime = 1 << 29;  // Leaves room for shifts and contexts.
  const chain::Supervision& supervision = output.supervision;
  if (std::ssize(indexes) != supervision.TotalFrames()) {
    Fail("damaged: it has {} indexes for {} frames of supervision", indexes.size(), supervision.TotalFrames());
  }
  const int64_t span = int64_t{indexes.back().t} - indexes.front().t;
  if (span >= 0 && indexes.front().t > -kLatestTime && indexes.back().t < kLatestTime) {
    output.first_t = indexes.front().t;
    output.t_step = std::max(1, static_cast<int32_t>(span / std::max(1, supervision.MaxFrames() - 1)));
  }
  if (indexes != output.Indexes()) Fail("damaged: its indexes are not evenly spaced frames of all sequences in turn");
}

void ReadOutput(Reader& in, ChainOutput& output) {
  in.Expect("<NnetChainSup>");
  output.name = in.ReadToken();
  WithContext("entry", output.name, [&] {
    const auto indexes = ReadValue<std::vector<Index>>(in);
    Read(in, output.supervision);
    SetTimes(indexes, output);
    output.deriv_weights = ReadDerivWeights(in);
    in.Expect("</NnetChainSup>");
    if (!output.deriv_weights.empty() && output.deriv_weights.size() != indexes.size()) {
      Fail("damaged: it has {} derivative weights for {} frames", output.deriv_weights.size(), indexes.size());
    }
    if (FindNonFinite(output.deriv_weights)) Fail("a derivative weight is NaN or infinite");
  });
}

void WriteOutput(Writer& out, const ChainOutput& output) {
  out.WriteToken("<NnetChainSup>");
  out.WriteToken(output.name);
  Write(out, output.Indexes());
  Write(out, output.supervision);
  WriteField(out, "<DW2>", output.deriv_weights);
  out.WriteToken("</NnetChainSup>");
}

int32_t ReadCount(Reader& in, std::string_view token) {
  const auto count = ReadField<int32_t>(in, token);
  if (count <= 0) Fail("damaged: the example has {} {}", token, count);
  return count;
}

ChainOutput MergeOutputs(std::span<const ChainExample> members, size_t position) {
  ChainOutput merged = members[0].outputs[position];
  for (const ChainExample& member : members.subspan(1)) merged.supervision.Append(member.outputs[position].supervision);
  merged.supervision.alignment_pdfs.clear();
  merged.deriv_weights.assign(merged.supervision.TotalFrames(), 1);
  for (size_t n = 0; n < members.size(); ++n) {
    const std::vector<float>& weights = members[n].outputs[position].deriv_weights;
    for (size_t t = 0; t < weights.size(); ++t) merged.deriv_weights[t * members.size() + n] = weights[t];
  }
  return merged;
}

ChainOutput& MainOutput(ChainExample& example) {
  for (ChainOutput& output : example.outputs) {
    if (output.name == "output") return output;
  }
  Fail("it has no supervision called 'output'");
}

}  // namespace

std::vector<Index> ChainOutput::Indexes() const {
  const int32_t frames = supervision.MaxFrames();
  std::vector<Index> indexes;
  indexes.reserve(supervision.TotalFrames());
  for (int32_t j = 0; j < frames; ++j) {
    for (int32_t n = 0; n < supervision.NumSequences(); ++n) indexes.push_back({n, first_t + j * t_step, 0});
  }
  return indexes;
}

std::vector<int32_t> ChainOutput::LastTimes() const {
  std::vector<int32_t> times;
  times.reserve(supervision.sequences.size());
  for (const chain::SequenceSupervision& sequence : supervision.sequences) {
    times.push_back(first_t + (sequence.num_frames - 1) * t_step);
  }
  return times;
}

void Read(Reader& in, ChainExample& example) {
  example = {};
  ExpectExampleToken(in, "<Nnet3ChainEg>");
  for (int32_t i = ReadCount(in, "<NumInputs>"); i > 0; --i) Read(in, example.inputs.emplace_back());
  for (int32_t i = ReadCount(in, "<NumOutputs>"); i > 0; --i) ReadOutput(in, example.outputs.emplace_back());
  in.Expect("</Nnet3ChainEg>");
}

void Write(Writer& out, const ChainExample& example) {
  out.WriteToken("<Nnet3ChainEg>");
  WriteField(out, "<NumInputs>", static_cast<int32_t>(example.inputs.size()));
  out.EndLine();
  for (const NnetIo& input : example.inputs) {
    Write(out, input);
    out.EndLine();
  }
  WriteField(out, "<NumOutputs>", static_cast<int32_t>(example.outputs.size()));
  out.EndLine();
  for (const ChainOutput& output : example.outputs) {
    WriteOutput(out, output);
    out.EndLine();
  }
  out.WriteToken("</Nnet3ChainEg>");
}

// Supervisions of different kinds or weights cannot share a file's minibatch, so they are kept apart.
ExampleStructure StructureOf(const ChainExample& example) {
  ExampleStructure structure;
  structure.Add(example.inputs);
  for (const ChainOutput& output : example.outputs) {
    const chain::Supervision& supervision = output.supervision;
    structure.Add(output.name, output.Indexes(), supervision.label_dim);
    structure.signature += fmt::format("{} {} ", supervision.end_to_end, supervision.weight);
  }
  return structure;
}

ChainExample Merge(std::span<const ChainExample> members, bool compress) {
  std::vector<const std::vector<NnetIo>*> inputs;
  inputs.reserve(members.size());
  for (const ChainExample& member : members) inputs.push_back(&member.inputs);
  ChainExample merged{MergeIo(inputs, compress)};
  for (size_t i = 0; i < members[0].outputs.size(); ++i) merged.outputs.push_back(MergeOutputs(members, i));
  return merged;
}

std::string LanguageSuffix(const ChainExample& example) {
  const std::string& name = example.outputs[0].name;
  return "?lang=" + name.substr(name.find('-') + 1);
}

void ScaleOutput(ChainExample& example, float weight) { MainOutput(example).supervision.weight *= weight; }
void RenameOutput(ChainExample& example, const std::string& name) { MainOutput(example).name = name; }

void ShiftAndTrim(const FrameEdits& options, ChainExample& example) {
  ShiftTimes(example.inputs, options.frame_shift);
  int32_t first_t = INT32_MAX;
  int32_t last_t = INT32_MIN;
  for (ChainOutput& output : example.outputs) {
    output.first_t += output.t_step * FloorDiv(2 * options.frame_shift + output.t_step, 2 * output.t_step);
    first_t = std::min(first_t, output.first_t);
    last_t = std::max(last_t, output.first_t + (output.supervision.MaxFrames() - 1) * output.t_step);
  }
  TrimContext(options, first_t, last_t, example.inputs);
}

int32_t NumSequences(const ChainExample& example) {
  if (example.outputs.empty()) Fail("it has no supervision");
  const int32_t count = example.outputs[0].supervision.NumSequences();
  for (const ChainOutput& output : example.outputs) {
    if (output.supervision.NumSequences() != count) Fail("its outputs differ in their number of sequences");
  }
  return count;
}

ChainExample SelectSequences(ChainExample example, int32_t first, int32_t count) {
  for (NnetIo& input : example.inputs) input = SelectSequences(input, first, count);
  for (ChainOutput& output : example.outputs) {
    std::vector<chain::SequenceSupervision>& sequences = output.supervision.sequences;
    const size_t total = sequences.size();
    sequences.resize(first + count);
    sequences.erase(sequences.begin(), sequences.begin() + first);
    const std::vector<float> weights = std::exchange(output.deriv_weights, {});
    for (int32_t t = 0; t < output.supervision.MaxFrames() && !weights.empty(); ++t) {
      const float* row = &weights[t * total + first];
      output.deriv_weights.insert(output.deriv_weights.end(), row, row + count);
    }
  }
  return example;
}

ChainExample MakeExample(SourceUtterance& utterance, const Chunk& chunk, chain::Supervision supervision) {
  ChainExample example{utterance.CutInputs(chunk)};
  example.outputs.push_back({.t_step = utterance.options.chunks.frame_subsampling_factor,
                             .supervision = std::move(supervision),
                             .deriv_weights = chunk.output_weights});
  return example;
}

}  // namespace doppio::train
