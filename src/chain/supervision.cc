#include "chain/supervision.h"

#include <algorithm>
#include <cmath>

#include "chain/frame-graph.h"
#include "wfst/algorithms.h"
#include "wfst/fst-io.h"
#include "wfst/structure.h"

namespace doppio::chain {
namespace {

int32_t ReadCount(Reader& in, std::string_view token) {
  const auto value = ReadField<int32_t>(in, token);
  if (value <= 0) Fail("the supervision has {} {}, which must be positive", token, value);
  return value;
}

Fst ReadGraph(Reader& in, int32_t label_dim) {
  Fst graph = wfst::ReadFst(in);
  if (wfst::HasInputEpsilons(graph))
    wfst::RemoveEpsilons(graph);  // Kaldi's chunks begin with some until they are normalized.
  if (graph.empty()) Fail("the supervision graph is empty");
  for (const Fst::State& state : graph.states) {
    for (const Arc& arc : state.arcs) {
      if (arc.ilabel < 1 || arc.ilabel > label_dim) {
        Fail("the supervision graph has label {}, outside the range 1 to {}", arc.ilabel, label_dim);
      }
    }
  }
  return graph;
}

std::vector<Fst> ReadFrameGraphs(Reader& in, int32_t label_dim, int32_t num_sequences, int32_t num_frames) {
  Fst joined = ReadGraph(in, label_dim);
  SortByTime(joined);
  std::vector<int32_t> boundaries;
  FindFrameBoundaries(joined, boundaries);
  if (std::ssize(boundaries) - 2 != int64_t{num_sequences} * num_frames) {
    Fail("the supervision graph has {} frames, but there are {} sequences of {}", boundaries.size() - 2, num_sequences,
         num_frames);
  }
  if (num_sequences > 1) return SplitFrameGraph(joined, num_sequences);
  std::vector<Fst> graphs;
  graphs.push_back(std::move(joined));
  return graphs;
}

void WriteGraphs(Writer& out, const Supervision& supervision) {
  if (supervision.end_to_end || supervision.NumSequences() == 1) {
    if (supervision.end_to_end) out.WriteToken("<Fsts>");
    for (const auto& sequence : supervision.sequences)
      wfst::WriteFst(out, sequence.graph, wfst::FstType::kCompactAcceptor);
    if (supervision.end_to_end) out.WriteToken("</Fsts>");
    return;
  }
  Fst joined;
  for (const auto& sequence : supervision.sequences) AppendFrameGraph(sequence.graph, joined);
  wfst::WriteFst(out, joined, wfst::FstType::kCompactAcceptor);
}

}  // namespace

std::optional<std::string> WhyUnusable(FunctionRef<void()> body) {
  try {
    body();
  } catch (const Unusable& unusable) {
    return unusable.what();
  }
  return std::nullopt;
}

int32_t Supervision::MaxFrames() const {
  int32_t longest = 0;
  for (const SequenceSupervision& sequence : sequences) longest = std::max(longest, sequence.num_frames);
  return longest;
}

int64_t Supervision::TotalFrames() const {
  int64_t total = 0;
  for (const SequenceSupervision& sequence : sequences) total += sequence.num_frames;
  return total;
}

void Supervision::Append(Supervision other) {
  if (other.label_dim != label_dim) Fail("cannot merge supervisions of {} and {} pdfs", label_dim, other.label_dim);
  if (other.weight != weight) Fail("cannot merge supervisions of weights {:g} and {:g}", weight, other.weight);
  if (other.end_to_end != end_to_end) Fail("cannot merge constrained with unconstrained or flat-start supervision");
  for (SequenceSupervision& sequence : other.sequences) sequences.push_back(std::move(sequence));
  alignment_pdfs.clear();
}

void Read(Reader& in, Supervision& supervision) {
  supervision = {};
  in.Expect("<Supervision>");
  supervision.weight = ReadField<float>(in, "<Weight>");
  if (!std::isfinite(supervision.weight)) Fail("the supervision's weight is NaN or infinite");
  const int32_t num_sequences = ReadCount(in, "<NumSequences>");
  const int32_t num_frames = ReadCount(in, "<FramesPerSeq>");
  supervision.label_dim = ReadCount(in, "<LabelDim>");
  supervision.end_to_end = ReadField<bool>(in, "<End2End>");
  if (supervision.end_to_end) {
    in.Expect("<Fsts>");
    for (int32_t n = 0; n < num_sequences; ++n) {
      supervision.sequences.push_back({ReadGraph(in, supervision.label_dim), num_frames});
    }
    in.Expect("</Fsts>");
  } else {
    for (Fst& graph : ReadFrameGraphs(in, supervision.label_dim, num_sequences, num_frames)) {
      supervision.sequences.push_back({std::move(graph), num_frames});
    }
  }
  if (in.Accept("<AlignmentPdfs>")) supervision.alignment_pdfs = in.ReadIntList();
  for (const int32_t pdf : supervision.alignment_pdfs) {
    if (pdf < 0 || pdf >= supervision.label_dim) Fail("the alignment has pdf {} of {}", pdf, supervision.label_dim);
  }
  in.Expect("</Supervision>");
}

void Write(Writer& out, const Supervision& supervision) {
  if (supervision.TotalFrames() != int64_t{supervision.MaxFrames()} * supervision.NumSequences()) {
    Fail("a supervision whose sequences differ in length cannot be written to a file");
  }
  out.WriteToken("<Supervision>");
  WriteField(out, "<Weight>", supervision.weight);
  WriteField(out, "<NumSequences>", supervision.NumSequences());
  WriteField(out, "<FramesPerSeq>", supervision.MaxFrames());
  WriteField(out, "<LabelDim>", supervision.label_dim);
  WriteField(out, "<End2End>", supervision.end_to_end);
  WriteGraphs(out, supervision);
  if (!supervision.alignment_pdfs.empty()) {
    out.WriteToken("<AlignmentPdfs>");
    out.WriteIntList(supervision.alignment_pdfs);
  }
  out.WriteToken("</Supervision>");
}

}  // namespace doppio::chain
