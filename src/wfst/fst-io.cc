#include "wfst/fst-io.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "wfst/file-format.h"
#include "wfst/structure.h"

namespace doppio::wfst {
namespace {

// A final state's first element has the label -1.
struct CompactElement {
  int32_t label;
  float weight;
  int32_t next;
};

template <typename T>
std::vector<T> ReadArray(Reader& in, const FstHeader& header, int64_t count) {
  constexpr uint64_t kAlignment = 16;
  constexpr int64_t kBlock = 1 << 20;
  while (header.aligned && in.bytes().offset() % kAlignment != 0) ReadRawValue<char>(in);
  in.CheckCount(count, sizeof(T), "states or arcs");
  std::vector<T> values;
  for (int64_t done = 0; done < count; done += kBlock) {
    values.resize(std::min(count, done + kBlock));
    in.ReadRaw(&values[done], (values.size() - done) * sizeof(T));
  }
  return values;
}

template <typename T>
void WriteArray(Writer& out, const std::vector<T>& values) {
  out.WriteRaw(values.data(), values.size() * sizeof(T));
}

Fst ReadConstBody(Reader& in, const FstHeader& header) {
  const auto states = ReadArray<ConstState>(in, header, header.states);
  const auto arcs = ReadArray<Arc>(in, header, header.arcs);
  Fst fst{static_cast<int32_t>(header.start), {}};
  fst.states.reserve(states.size());
  uint64_t end = 0;
  for (const ConstState& state : states) {
    if (state.first_arc < end || uint64_t{state.first_arc} + state.arcs > arcs.size()) {
      Fail("the graph is damaged: the arcs of state {} are out of place", fst.NumStates());
    }
    end = uint64_t{state.first_arc} + state.arcs;
    fst.states.push_back({state.final, {arcs.data() + state.first_arc, arcs.data() + end}});
  }
  return fst;
}

void WriteConstBody(Writer& out, const Fst& fst) {
  std::vector<ConstState> states;
  uint32_t first_arc = 0;
  for (const auto& [final, arcs] : fst.states) {
    ConstState& state = states.emplace_back(ConstState{final, first_arc, static_cast<uint32_t>(arcs.size()), 0, 0});
    for (const Arc& arc : arcs) {
      state.input_epsilons += arc.ilabel == kEpsilon ? 1 : 0;
      state.output_epsilons += arc.olabel == kEpsilon ? 1 : 0;
    }
    first_arc += state.arcs;
  }
  WriteArray(out, states);
  for (const Fst::State& state : fst.states) WriteArray(out, state.arcs);
}

Fst ReadCompactBody(Reader& in, const FstHeader& header) {
  if (header.states < 0) Fail("the graph is damaged: its header gives no number of states");
  const auto offsets = ReadArray<uint32_t>(in, header, header.states + 1);
  if (!std::is_sorted(offsets.begin(), offsets.end())) Fail("the graph is damaged: its arcs are out of place");
  const auto elements = ReadArray<CompactElement>(in, header, offsets.back());
  Fst fst{static_cast<int32_t>(header.start), std::vector<Fst::State>(header.states)};
  for (int32_t s = 0; s < fst.NumStates(); ++s) {
    fst.states[s].arcs.reserve(offsets[s + 1] - offsets[s]);
    for (uint32_t i = offsets[s]; i < offsets[s + 1]; ++i) {
      const auto& [label, weight, next] = elements[i];
      if (label == -1) {
        fst.states[s].final = weight;
      } else {
        fst.AddArc(s, {label, label, weight, next});
      }
    }
  }
  return fst;
}

void WriteCompactBody(Writer& out, const Fst& fst) {
  std::vector<uint32_t> offsets{0};
  std::vector<CompactElement> elements;
  for (const Fst::State& state : fst.states) {
    if (state.is_final()) elements.push_back({-1, state.final, kNoState});
    for (const Arc& arc : state.arcs) elements.push_back({arc.ilabel, arc.weight, arc.next});
    offsets.push_back(elements.size());
  }
  WriteArray(out, offsets);
  WriteArray(out, elements);
}

Fst ReadBinary(Reader& in) {
  const FstHeader header = ReadFstHeader(in);
  if (header.arc_type != "standard") {
    Fail("expected an FST with standard arcs, found arcs of type '{}'", Printable(header.arc_type));
  }
  if (header.fst_type == "vector") return ReadVectorBody<float>(in, header, ReadRawValue<float>);
  if (header.fst_type == "const") return ReadConstBody(in, header);
  if (header.fst_type == "compact_acceptor") return ReadCompactBody(in, header);
  if (header.fst_type == "ngram" || header.fst_type == "olabel_lookahead") {
    Fail(ErrorKind::kUnsupported,
         "an FST of type '{}' is half of a look-ahead graph; give both halves to "
         "nnet3-latgen-faster-lookahead, or the model's folder to nnet3-transcribe",
         header.fst_type);
  }
  Fail(ErrorKind::kUnsupported, "cannot read an FST of type '{}'; fstconvert --fst_type=vector converts it",
       Printable(header.fst_type));
}

Fst Checked(Fst fst) {
  const auto check = [](float cost) {
    if (!(cost > -kInfiniteCost)) Fail("the graph is damaged: it has the cost {}", cost);
  };
  CheckStatesAndLabels(fst);
  for (const Fst::State& state : fst.states) {
    check(state.final);
    for (const Arc& arc : state.arcs) check(arc.weight);
  }
  return fst;
}

// OpenFst's composition needs to be told that an operand is sorted, where it may not look for itself.
uint64_t SortedProperties(const Fst& fst) {
  constexpr uint64_t kInputSorted = 0x10000000;
  constexpr uint64_t kOutputSorted = 0x40000000;
  uint64_t properties = kInputSorted | kOutputSorted;
  for (const auto& [final, arcs] : fst.states) {
    for (size_t i = 1; i < arcs.size(); ++i) {
      if (arcs[i].ilabel < arcs[i - 1].ilabel) properties &= ~kInputSorted;
      if (arcs[i].olabel < arcs[i - 1].olabel) properties &= ~kOutputSorted;
    }
  }
  return properties;
}

void WriteBinary(Writer& out, const Fst& fst, FstType type, const SymbolTable* symbols) {
  constexpr uint64_t kExpanded = 1;
  FstHeader header{"vector", "standard", SortedProperties(fst) | kExpanded, fst.start, fst.NumStates()};
  if (type == FstType::kVector) {
    header.properties |= kVectorProperties;
    WriteFstHeader(out, header, symbols);
    return WriteVectorBody(out, fst, AppendRawValue<float>);
  }
  header.fst_type = type == FstType::kConst ? "const" : "compact_acceptor";
  header.arcs = fst.NumArcs();
  if (header.arcs + header.states > std::numeric_limits<uint32_t>::max()) {
    Fail("{} arcs are too many for an FST of type {}", header.arcs, header.fst_type);
  }
  if (type == FstType::kCompactAcceptor && !IsAcceptor(fst)) Fail("a transducer cannot be stored as an acceptor");
  WriteFstHeader(out, header, symbols);
  type == FstType::kConst ? WriteConstBody(out, fst) : WriteCompactBody(out, fst);
}

Fst FromText(std::span<const std::string> lines) { return Checked(FstFromText<float>(lines, 2, ParseCost)); }

}  // namespace

Fst ReadFst(Reader& in) { return in.binary() ? Checked(ReadBinary(in)) : FromText(ReadFstTextBlock(in.bytes())); }

void WriteFst(Writer& out, const Fst& fst, FstType type) {
  if (out.binary()) return WriteBinary(out, fst, type, nullptr);
  WriteFstText(out, fst, true, [](float cost) { return FormatCost(cost, 7); });
}

Fst ReadFstFile(Reader& in) {
  if (in.binary()) Fail("expected an FST, found a binary object of another kind, such as a model or a tree");
  ByteReader& bytes = in.bytes();
  bytes.BeginText();
  if (!IsDigit(bytes.Peek()) && !IsSpace(bytes.Peek())) {
    Reader binary(bytes, true);
    return ReadFst(binary);
  }
  std::vector<std::string> lines;
  for (std::string line; bytes.ReadLine(line);) lines.emplace_back(Trim(line));
  return FromText(lines);
}

Fst ReadFst(const std::string& rxfilename) {
  Fst fst;
  ReadFile(rxfilename, [&](Reader& in) { fst = ReadFstFile(in); });
  return fst;
}

void CommitFst(Output& output, const Fst& fst, FstType type, const SymbolTable* symbols) {
  Writer out(output, true);
  WriteBinary(out, fst, type, symbols);
  output.Commit();
}

}  // namespace doppio::wfst

namespace doppio::io {

void TableFormat<Fst>::ReadEntry(ByteReader& bytes, Fst& fst) {
  Reader in(bytes, !IsSpace(bytes.Peek()));
  fst = wfst::ReadFst(in);
}

// Kaldi prints one digit fewer here than inside an example.
void TableFormat<Fst>::WriteEntry(Writer& out, const Fst& fst) {
  if (out.binary()) return wfst::WriteFst(out, fst);
  wfst::WriteFstText(out, fst, true, [](float cost) { return wfst::FormatCost(cost, 6); });
}

}  // namespace doppio::io
