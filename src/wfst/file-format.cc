#include "wfst/file-format.h"

#include <cmath>
#include <limits>

#include "base/text.h"
#include "wfst/symbol-table.h"

namespace doppio::wfst {
namespace {

constexpr int32_t kFstMagic = 2125659606;
constexpr int32_t kSymbolTableMagic = 2125658996;
constexpr int32_t kVersion = 2;
enum HeaderFlag { kHasInputSymbols = 1, kHasOutputSymbols = 2, kIsAligned = 4 };

std::string ReadString(Reader& in) {
  constexpr int32_t kMaxLength = 1 << 20;
  const auto length = ReadRawValue<int32_t>(in);
  if (length < 0 || length > kMaxLength) Fail("the graph is damaged: it holds a name of {} bytes", length);
  std::string text(length, ' ');
  in.ReadRaw(text.data(), text.size());
  return text;
}

void AppendString(std::string& bytes, std::string_view text) {
  AppendRawValue(bytes, static_cast<int32_t>(text.size()));
  bytes += text;
}

void ReadSymbols(Reader& in, SymbolList* symbols) {
  if (ReadRawValue<int32_t>(in) != kSymbolTableMagic) Fail("the graph's symbol table is damaged");
  ReadString(in);
  ReadRawValue<int64_t>(in);
  for (auto count = ReadRawValue<int64_t>(in); count > 0; --count) {
    std::string symbol = ReadString(in);
    const auto id = ReadRawValue<int64_t>(in);
    if (symbols != nullptr) symbols->emplace_back(id, std::move(symbol));
  }
}

void AppendSymbolTable(std::string& bytes, const SymbolTable& table) {
  AppendRawValue(bytes, kSymbolTableMagic);
  AppendString(bytes, "words");
  AppendRawValue<int64_t>(bytes, table.NextId());
  AppendRawValue<int64_t>(bytes, std::ssize(table.symbols()));
  for (const auto& [id, symbol] : table.symbols()) {
    AppendString(bytes, symbol);
    AppendRawValue<int64_t>(bytes, id);
  }
}

FstTextLine ParseFstLine(std::string_view line, size_t labels) {
  const auto fields = SplitWords(line);
  const size_t integers = fields.size() <= 2 ? 1 : 2 + labels;
  std::vector<int32_t> numbers;
  for (size_t i = 0; i < integers && i < fields.size(); ++i) {
    if (const auto number = ParseNumber<int32_t>(fields[i]); number && *number >= 0) numbers.push_back(*number);
  }
  if (numbers.size() != integers || fields.size() > integers + 1) {
    Fail("expected a final state, or an arc of two states, {} and perhaps a cost, found '{}'",
         labels == 1 ? "a numeric label" : "two numeric labels", Printable(line));
  }
  const std::string_view weight = fields.size() > integers ? fields.back() : "";
  if (integers == 1) return {.state = numbers[0], .weight = weight};
  return {numbers[0], numbers[1], numbers[2], numbers.back(), weight};
}

}  // namespace

FstHeader ReadFstHeader(Reader& in, SymbolList* output_symbols) {
  std::string magic;
  AppendRawValue(magic, kFstMagic);
  if (!magic.starts_with(in.bytes().Peek(magic.size()))) in.Unexpected("an FST");
  ReadRawValue<int32_t>(in);
  FstHeader header{ReadString(in), ReadString(in)};
  const auto version = ReadRawValue<int32_t>(in);
  const auto flags = ReadRawValue<int32_t>(in);
  header.aligned = (flags & kIsAligned) != 0 || version == 1;
  header.properties = ReadRawValue<uint64_t>(in);
  header.start = ReadRawValue<int64_t>(in);
  header.states = ReadRawValue<int64_t>(in);
  header.arcs = ReadRawValue<int64_t>(in);
  constexpr int64_t kLimit = std::numeric_limits<int32_t>::max();
  if (header.states < -1 || header.states >= kLimit || header.start < kNoState || header.start >= kLimit) {
    Fail("the graph is damaged: its header gives {} states and the start {}", header.states, header.start);
  }
  if ((flags & kHasInputSymbols) != 0) ReadSymbols(in, nullptr);
  if ((flags & kHasOutputSymbols) != 0) ReadSymbols(in, output_symbols);
  return header;
}

void WriteFstHeader(Writer& out, const FstHeader& header, const SymbolTable* symbols) {
  std::string bytes;
  AppendRawValue(bytes, kFstMagic);
  AppendString(bytes, header.fst_type);
  AppendString(bytes, header.arc_type);
  AppendRawValue(bytes, kVersion);
  AppendRawValue<int32_t>(bytes, symbols != nullptr ? kHasInputSymbols | kHasOutputSymbols : 0);
  AppendRawValue(bytes, header.properties);
  for (const int64_t value : {header.start, header.states, header.arcs}) AppendRawValue(bytes, value);
  for (int side = 0; side < 2 && symbols != nullptr; ++side) AppendSymbolTable(bytes, *symbols);
  out.WriteRaw(bytes);
}

std::vector<std::string> ReadFstTextBlock(ByteReader& bytes) {
  std::vector<std::string> lines;
  std::string line;
  if (!bytes.ReadLine(line)) Fail("the input is truncated: it ends where a graph should begin");
  if (!Trim(line).empty()) lines.push_back(line);
  while (bytes.ReadLine(line) && !Trim(line).empty()) lines.push_back(line);
  return lines;
}

void ForEachFstLine(std::span<const std::string> lines, size_t labels, FunctionRef<void(const FstTextLine&)> visit) {
  constexpr int64_t kSpareStates = 1 << 16;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].empty()) continue;
    try {
      const FstTextLine line = ParseFstLine(lines[i], labels);
      if (std::max(line.state, line.next) > 2 * std::ssize(lines) + kSpareStates) {
        Fail("the state number in '{}' is far too large for a graph of {} lines", Printable(lines[i]), lines.size());
      }
      visit(line);
    } catch (Error& error) {
      error.AddContext(fmt::format("line {} of the graph", i + 1));
      throw;
    }
  }
}

float ParseCost(std::string_view text) {
  if (text == "Infinity") return kInfiniteCost;
  const auto cost = ParseNumber<double>(text);
  if (!cost) Fail("expected a cost, found '{}'", Printable(text));
  return static_cast<float>(*cost);
}

std::string FormatCost(float cost, int digits) {
  if (std::isinf(cost)) return cost > 0 ? "Infinity" : "-Infinity";
  return fmt::format("{:.{}g}", cost, digits);
}

}  // namespace doppio::wfst
