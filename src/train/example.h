// Frame-level training examples ("egs").
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/general-matrix.h"
#include "io/reader.h"
#include "io/writer.h"

namespace doppio {

// What a row stands for: sequence n of the minibatch, frame t, and an extra index x that is almost always 0.
struct Index {
  int32_t n = 0;
  int32_t t = 0;
  int32_t x = 0;

  auto operator<=>(const Index&) const = default;
};

// The data for one input or output node. After merging, the rows are all those of n = 0, then those of n = 1, ...
struct NnetIo {
  std::string name;
  std::vector<Index> indexes;  // One per row
  GeneralMatrix features;

  bool operator==(const NnetIo&) const = default;
};

// Inputs and targets share one list; the network says which is which.
struct Example {
  std::vector<NnetIo> io;

  bool operator==(const Example&) const = default;
};

// `count` frames of sequence 0: first_t, first_t + step, ...
std::vector<Index> FrameIndexes(int32_t first_t, int32_t count, int32_t step = 1);

int32_t NumSequences(const Example& example);

// The part of a minibatch with `count` sequences from `first`, numbered from 0.
NnetIo SelectSequences(const NnetIo& io, int32_t first, int32_t count);
Example SelectSequences(Example example, int32_t first, int32_t count);

// Null if there is none of that name.
const NnetIo* FindIo(std::span<const NnetIo> list, std::string_view name);

void Read(Reader& in, std::vector<Index>& indexes);
void Read(Reader& in, NnetIo& io);
void Read(Reader& in, Example& example);

// Expects the token that opens an example, and otherwise says what kind of data is there.
void ExpectExampleToken(Reader& in, std::string_view token);

void Write(Writer& out, const std::vector<Index>& indexes);
void Write(Writer& out, const NnetIo& io);
void Write(Writer& out, const Example& example);

}  // namespace doppio
