#include "wfst/lattice-io.h"

#include <algorithm>

#include "base/text.h"
#include "wfst/file-format.h"

namespace doppio::wfst {
namespace {

LatticeWeight MakeCost(float graph, float acoustic) {
  if (!(graph > -kInfiniteCost && acoustic > -kInfiniteCost)) {
    Fail("the lattice is damaged: it has the cost {},{}", graph, acoustic);
  }
  return graph + acoustic == kInfiniteCost ? LatticeWeight::Zero() : LatticeWeight{graph, acoustic};
}

LatticeWeight ReadCost(Reader& in, bool wide) {
  const auto read = [&] { return wide ? static_cast<float>(ReadRawValue<double>(in)) : ReadRawValue<float>(in); };
  const float graph = read();
  return MakeCost(graph, read());
}

CompactLatticeWeight ReadCompactWeight(Reader& in, bool wide) {
  CompactLatticeWeight weight{ReadCost(in, wide), {}};
  const auto frames = ReadRawValue<int32_t>(in);
  in.CheckCount(frames, sizeof(int32_t), "transition-ids");
  for (int32_t i = 0; i < frames; ++i) weight.alignment.push_back(ReadRawValue<int32_t>(in));
  return weight;
}

AnyLattice ReadBinaryLattice(Reader& in) {
  const FstHeader header = ReadFstHeader(in);
  const bool wide = header.arc_type == "lattice8" || header.arc_type == "compactlattice84";
  if (header.fst_type == "vector" && (header.arc_type == "lattice4" || header.arc_type == "lattice8")) {
    return ReadVectorBody<LatticeWeight>(in, header, [wide](Reader& from) { return ReadCost(from, wide); });
  }
  if (header.fst_type == "vector" && (header.arc_type == "compactlattice44" || wide)) {
    return ReadVectorBody<CompactLatticeWeight>(in, header,
                                                [wide](Reader& from) { return ReadCompactWeight(from, wide); });
  }
  Fail("expected a lattice, found a {} FST with {} arcs", Printable(header.fst_type), Printable(header.arc_type));
}

LatticeWeight ParseLatticeWeight(std::string_view text) {
  const auto parts = Split(text, ',');
  if (parts.size() != 2) Fail("expected a lattice weight such as 1.5,20, found '{}'", Printable(text));
  return MakeCost(ParseCost(parts[0]), ParseCost(parts[1]));
}

CompactLatticeWeight ParseCompactWeight(std::string_view text) {
  const auto parts = Split(text, ',');
  if (parts.size() != 3) Fail("expected a compact lattice weight such as 1.5,20,3_4, found '{}'", Printable(text));
  CompactLatticeWeight weight{MakeCost(ParseCost(parts[0]), ParseCost(parts[1])), {}};
  for (const std::string_view piece : Split(parts[2], '_')) {
    const auto id = ParseNumber<int32_t>(piece);
    if (!id) Fail("expected a transition-id, found '{}' in '{}'", Printable(piece), Printable(text));
    weight.alignment.push_back(*id);
  }
  return weight;
}

bool IsCompactLine(const std::string& line) {
  return std::count(line.begin(), line.end(), ',') == 2 || SplitWords(line).size() == 3;
}

AnyLattice ReadText(ByteReader& bytes) {
  const std::vector<std::string> lines = ReadFstTextBlock(bytes);
  if (std::any_of(lines.begin(), lines.end(), IsCompactLine)) {
    return FstFromText<CompactLatticeWeight>(lines, 1, ParseCompactWeight);
  }
  return FstFromText<LatticeWeight>(lines, 2, ParseLatticeWeight);
}

std::string FormatLatticeWeight(LatticeWeight weight) {
  return FormatCost(weight.graph, 6) + "," + FormatCost(weight.acoustic, 6);
}

std::string FormatCompactWeight(const CompactLatticeWeight& weight) {
  return FormatLatticeWeight(weight.cost) + "," + Join(weight.alignment, "_");
}

void AppendCompactWeight(std::string& bytes, const CompactLatticeWeight& weight) {
  wfst::AppendRawValue(bytes, weight.cost);
  AppendRawValue(bytes, static_cast<int32_t>(weight.alignment.size()));
  for (const int32_t id : weight.alignment) AppendRawValue(bytes, id);
}

template <typename Kind>
Kind ReadAs(ByteReader& bytes) {
  AnyLattice any;
  io::TableFormat<AnyLattice>::ReadEntry(bytes, any);
  ConvertLattice(any, std::is_same_v<Kind, CompactLattice>);
  return std::get<Kind>(std::move(any));
}

}  // namespace

void ConvertLattice(AnyLattice& lattice, bool compact) {
  if (compact == std::holds_alternative<CompactLattice>(lattice)) return;
  if (compact) {
    lattice = ToCompactLattice(std::get<Lattice>(std::move(lattice)));
  } else {
    lattice = ToLattice(std::get<CompactLattice>(lattice));
  }
}

}  // namespace doppio::wfst

namespace doppio::io {

void TableFormat<wfst::AnyLattice>::ReadEntry(ByteReader& bytes, wfst::AnyLattice& lattice) {
  Reader in(bytes, true);
  lattice = IsSpace(bytes.Peek()) ? wfst::ReadText(bytes) : wfst::ReadBinaryLattice(in);
  std::visit([](const auto& kind) { CheckStatesAndLabels(kind); }, lattice);
}

void TableFormat<wfst::AnyLattice>::WriteEntry(Writer& out, const wfst::AnyLattice& lattice) {
  std::visit([&]<typename Kind>(const Kind& kind) { TableFormat<Kind>::WriteEntry(out, kind); }, lattice);
}

void TableFormat<wfst::Lattice>::ReadEntry(ByteReader& bytes, wfst::Lattice& lattice) {
  lattice = wfst::ReadAs<wfst::Lattice>(bytes);
}

void TableFormat<wfst::Lattice>::WriteEntry(Writer& out, const wfst::Lattice& lattice) {
  if (!out.binary()) return WriteFstText(out, lattice, true, wfst::FormatLatticeWeight);
  wfst::WriteFstHeader(out, {"vector", "lattice4", wfst::kVectorProperties, lattice.start, lattice.NumStates()});
  WriteVectorBody(out, lattice, wfst::AppendRawValue<wfst::LatticeWeight>);
}

void TableFormat<wfst::CompactLattice>::ReadEntry(ByteReader& bytes, wfst::CompactLattice& lattice) {
  lattice = wfst::ReadAs<wfst::CompactLattice>(bytes);
}

void TableFormat<wfst::CompactLattice>::WriteEntry(Writer& out, const wfst::CompactLattice& lattice) {
  if (!out.binary()) return WriteFstText(out, lattice, false, wfst::FormatCompactWeight);
  wfst::WriteFstHeader(out,
                       {"vector", "compactlattice44", wfst::kVectorProperties, lattice.start, lattice.NumStates()});
  WriteVectorBody(out, lattice, wfst::AppendCompactWeight);
}

}  // namespace doppio::io
