// What the files of transducers and lattices have in common.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/function-ref.h"
#include "io/reader.h"
#include "io/writer.h"
#include "wfst/fst.h"

namespace doppio::wfst {

class SymbolTable;

template <typename T>
T ReadRawValue(Reader& in) {
  T value{};
  in.ReadRaw(&value, sizeof(value));
  return value;
}

template <typename T>
void AppendRawValue(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

struct FstHeader {
  static constexpr int kFirstByte = 0xD6;

  std::string fst_type;
  std::string arc_type;
  uint64_t properties = 0;
  int64_t start = kNoState;
  int64_t states = 0;  // -1 if they go on to the end of the file.
  int64_t arcs = 0;
  bool aligned = false;
};

// A state of an FST of type const.
struct ConstState {
  float final;
  uint32_t first_arc;
  uint32_t arcs;
  uint32_t input_epsilons;
  uint32_t output_epsilons;
};

using SymbolList = std::vector<std::pair<int64_t, std::string>>;

// Also consumes any symbol tables, and gives that of the outputs to a caller that wants it.
FstHeader ReadFstHeader(Reader& in, SymbolList* output_symbols = nullptr);
void WriteFstHeader(Writer& out, const FstHeader& header, const SymbolTable* symbols = nullptr);

inline constexpr uint64_t kVectorProperties = 3;  // Expanded and mutable.

template <typename Weight>
void CheckStatesAndLabels(const BasicFst<Weight>& fst) {
  if (fst.start < kNoState || fst.start >= fst.NumStates()) {
    Fail("the graph is damaged: it starts in state {} of {}", fst.start, fst.NumStates());
  }
  for (const auto& state : fst.states) {
    for (const auto& arc : state.arcs) {
      if (arc.next < 0 || arc.next >= fst.NumStates() || arc.ilabel < 0 || arc.olabel < 0) {
        Fail("the graph is damaged: an arc has the labels {} and {} and leads to state {} of {}", arc.ilabel,
             arc.olabel, arc.next, fst.NumStates());
      }
    }
  }
}

// Memory grows with what has been read, never on the word of a count.
template <typename Weight, typename ReadWeight>
BasicFst<Weight> ReadVectorBody(Reader& in, const FstHeader& header, ReadWeight read_weight) {
  BasicFst<Weight> fst{static_cast<int32_t>(header.start), {}};
  while (header.states < 0 ? in.bytes().Peek() != ByteReader::kEnd : fst.NumStates() < header.states) {
    auto& state = fst.states.emplace_back();
    state.final = read_weight(in);
    const auto count = ReadRawValue<int64_t>(in);
    in.CheckCount(count, sizeof(Arc), "arcs");
    constexpr int64_t kTrusted = 1 << 12;
    state.arcs.reserve(count < kTrusted ? count : kTrusted);
    for (int64_t i = 0; i < count; ++i) {  // Braces evaluate in order.
      state.arcs.push_back(
          {ReadRawValue<int32_t>(in), ReadRawValue<int32_t>(in), read_weight(in), ReadRawValue<int32_t>(in)});
    }
  }
  return fst;
}

template <typename Weight, typename AppendWeight>
void WriteVectorBody(Writer& out, const BasicFst<Weight>& fst, AppendWeight append_weight) {
  std::string bytes;
  for (const auto& state : fst.states) {
    bytes.clear();
    append_weight(bytes, state.final);
    AppendRawValue<int64_t>(bytes, std::ssize(state.arcs));
    for (const auto& arc : state.arcs) {
      AppendRawValue(bytes, arc.ilabel);
      AppendRawValue(bytes, arc.olabel);
      append_weight(bytes, arc.weight);
      AppendRawValue(bytes, arc.next);
    }
    out.WriteRaw(bytes);
  }
}

// The text form, with its weights not yet parsed. An empty weight stands for no cost.
struct FstTextLine {
  int32_t state = 0;
  int32_t next = kNoState;  // kNoState on the line of a final state.
  int32_t ilabel = kEpsilon;
  int32_t olabel = kEpsilon;
  std::string_view weight;
};

// Reads up to an empty line or the end. The first line is the rest of the one that holds the key, and may be empty.
std::vector<std::string> ReadFstTextBlock(ByteReader& bytes);

// `labels` is how many an arc has: 1 or 2. Empty lines are passed over, and errors get the line's number.
void ForEachFstLine(std::span<const std::string> lines, size_t labels, FunctionRef<void(const FstTextLine&)> visit);

float ParseCost(std::string_view text);
std::string FormatCost(float cost, int digits);

template <typename Weight, typename ParseWeight>
BasicFst<Weight> FstFromText(std::span<const std::string> lines, size_t labels, ParseWeight parse_weight) {
  BasicFst<Weight> fst;
  ForEachFstLine(lines, labels, [&](const FstTextLine& line) {
    const auto& [state, next, ilabel, olabel, text] = line;
    if (fst.empty()) fst.start = state;
    while (fst.NumStates() <= state || fst.NumStates() <= next) fst.AddState();
    const Weight weight = text.empty() ? Weight{} : parse_weight(text);
    if (next == kNoState) {
      fst.states[state].final = weight;
    } else {
      fst.AddArc(state, {ilabel, olabel, weight, next});
    }
  });
  return fst;
}

template <typename Weight, typename FormatWeight>
void WriteFstText(Writer& out, const BasicFst<Weight>& fst, bool both_labels, FormatWeight format_weight) {
  std::string text = "\n";
  const auto end_line = [&](const Weight& weight) {
    text += weight == Weight{} ? "\n" : "\t" + format_weight(weight) + "\n";
  };
  const auto add_state = [&](int32_t s) {
    const auto& state = fst.states[s];
    for (const auto& arc : state.arcs) {
      text += fmt::format("{}\t{}\t{}", s, arc.next, arc.ilabel);
      if (both_labels) text += fmt::format("\t{}", arc.olabel);
      end_line(arc.weight);
    }
    if (!state.is_final() && !state.arcs.empty()) return;
    text += std::to_string(s);
    end_line(state.final);
  };
  if (!fst.empty()) add_state(fst.start);
  for (int32_t s = 0; s < fst.NumStates() && !fst.empty(); ++s) {
    if (s != fst.start) add_state(s);
  }
  out.WriteRaw(text + "\n");
}

}  // namespace doppio::wfst
