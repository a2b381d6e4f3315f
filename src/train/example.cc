#include "train/example.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"

namespace doppio {
namespace {

// In binary an index is one signed byte, the step in t from the one before, or this byte and then n, t and x in full.
constexpr int kFullIndex = 127;
constexpr int kLongestStep = 124;

Index ReadFullIndex(Reader& in) { return {in.ReadInt(), in.ReadInt(), in.ReadInt()}; }

void WriteFullIndex(Writer& out, const Index& index) {
  out.WriteInt(index.n);
  out.WriteInt(index.t);
  out.WriteInt(index.x);
}

Index ReadIndex(Reader& in, Index previous) {
  if (!in.binary()) {
    in.Expect("<I1>");
    return ReadFullIndex(in);
  }
  const int byte = in.bytes().Peek();
  const int step = byte > kFullIndex ? byte - 256 : byte;
  const int64_t t = int64_t{previous.t} + step;
  if (byte != kFullIndex && (byte == ByteReader::kEnd || std::abs(step) > kLongestStep || !std::in_range<int32_t>(t))) {
    in.Unexpected("an index");
  }
  in.bytes().Skip(1);
  return byte == kFullIndex ? ReadFullIndex(in) : Index{previous.n, static_cast<int32_t>(t), previous.x};
}

}  // namespace

std::vector<Index> FrameIndexes(int32_t first_t, int32_t count, int32_t step) {
  std::vector<Index> indexes(count);
  for (int32_t i = 0; i < count; ++i) indexes[i].t = first_t + i * step;
  return indexes;
}

const NnetIo* FindIo(std::span<const NnetIo> list, std::string_view name) {
  const auto found = std::find_if(list.begin(), list.end(), [&](const NnetIo& io) { return io.name == name; });
  return found == list.end() ? nullptr : &*found;
}

void Read(Reader& in, std::vector<Index>& indexes) {
  const auto count = ReadField<int32_t>(in, "<I1V>");
  in.CheckCount(count, 1, "indexes");
  indexes.resize(count);
  Index previous;
  for (Index& index : indexes) previous = index = ReadIndex(in, previous);
}

void Write(Writer& out, const std::vector<Index>& indexes) {
  WriteField(out, "<I1V>", static_cast<int32_t>(indexes.size()));
  std::string steps;  // Gathered, since most indexes are a single byte.
  Index previous;
  for (const Index& index : indexes) {
    const int64_t step = int64_t{index.t} - previous.t;
    if (!out.binary()) {
      out.WriteToken("<I1>");
      WriteFullIndex(out, index);
    } else if (index.n == previous.n && index.x == previous.x && std::abs(step) <= kLongestStep) {
      steps += static_cast<char>(step);
    } else {
      out.WriteRaw(steps + static_cast<char>(kFullIndex));
      steps.clear();
      WriteFullIndex(out, index);
    }
    previous = index;
  }
  out.WriteRaw(steps);
}

void Read(Reader& in, NnetIo& io) {
  in.Expect("<NnetIo>");
  io.name = in.ReadToken();
  WithContext("entry", io.name, [&] {
    Read(in, io.indexes);
    Read(in, io.features);
    in.Expect("</NnetIo>");
    if (std::ssize(io.indexes) != io.features.rows()) {
      Fail("damaged: it has {} indexes for {} rows", io.indexes.size(), io.features.rows());
    }
  });
}

void Write(Writer& out, const NnetIo& io) {
  out.WriteToken("<NnetIo>");
  out.WriteToken(io.name);
  Write(out, io.indexes);
  Write(out, io.features);
  out.WriteToken("</NnetIo>");
}

void ExpectExampleToken(Reader& in, std::string_view token) {
  if (in.Accept(token)) return;
  const std::string found = in.PeekToken();
  if (found != token) {
    if (found == "<Nnet3Eg>") Fail("these are frame-level examples, but chain examples are needed");
    if (found == "<Nnet3ChainEg>") Fail("these are chain examples, but frame-level examples are needed");
  }
  if (found == "[" || found == "FM" || found == "DM" || found.starts_with("CM")) {
    Fail("these are features (matrices), but examples are needed; nnet3-get-egs or nnet3-chain-get-egs makes them");
  }
  in.Unexpected(fmt::format("an example, which begins with '{}'", token));
}

void Read(Reader& in, Example& example) {
  ExpectExampleToken(in, "<Nnet3Eg>");
  const auto count = ReadField<int32_t>(in, "<NumIo>");
  if (count <= 0) Fail("damaged: the example has {} inputs and outputs", count);
  example.io.clear();
  for (int32_t i = 0; i < count; ++i) Read(in, example.io.emplace_back());
  in.Expect("</Nnet3Eg>");
}

void Write(Writer& out, const Example& example) {
  out.WriteToken("<Nnet3Eg>");
  WriteField(out, "<NumIo>", static_cast<int32_t>(example.io.size()));
  for (const NnetIo& io : example.io) Write(out, io);
  out.WriteToken("</Nnet3Eg>");
}

int32_t NumSequences(const Example& example) {
  int64_t count = 0;
  for (const NnetIo& io : example.io) {
    for (const Index& index : io.indexes) {
      if (index.n < 0 || index.n >= std::ssize(io.indexes)) Fail("'{}' has a row for n = {}", io.name, index.n);
      count = std::max<int64_t>(count, index.n + 1);
    }
  }
  if (count == 0) Fail("it has no rows");
  return static_cast<int32_t>(count);
}

NnetIo SelectSequences(const NnetIo& io, int32_t first, int32_t count) {
  NnetIo part{io.name};
  std::vector<int32_t> rows;
  for (int32_t row = 0; row < std::ssize(io.indexes); ++row) {
    const auto [n, t, x] = io.indexes[row];
    if (n < first || n >= first + count) continue;
    rows.push_back(row);
    part.indexes.push_back({n - first, t, x});
  }
  part.features = io.features.SelectRows(rows);
  return part;
}

Example SelectSequences(Example example, int32_t first, int32_t count) {
  for (NnetIo& io : example.io) io = SelectSequences(io, first, count);
  return example;
}

}  // namespace doppio
