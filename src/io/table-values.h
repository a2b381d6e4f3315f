// The form that values take in tables.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "io/reader.h"
#include "io/writer.h"

namespace doppio::io {

// How a T stands in a table. Specialize it for types that differ from a stand-alone object: FSTs and lattices, which
// have no marker, and the values below, which fill a line of text.
template <typename T>
struct TableFormat {
  static void ReadEntry(ByteReader& bytes, T& value) {
    Reader in = Reader::Detect(bytes);
    Read(in, value);
  }
  static void WriteEntry(Writer& out, const T& value) {
    out.WriteMarker();
    Write(out, value);
  }
};

// For each frame, pairs of a class and its weight.
using Posterior = std::vector<std::vector<std::pair<int32_t, float>>>;

// Defined for the types below.
template <typename T>
struct LineFormat {
  static void ReadEntry(ByteReader& bytes, T& value);
  static void WriteEntry(Writer& out, const T& value);
};

// clang-format off
template <> struct TableFormat<int32_t> : LineFormat<int32_t> {};
template <> struct TableFormat<float> : LineFormat<float> {};
template <> struct TableFormat<double> : LineFormat<double> {};
template <> struct TableFormat<std::vector<int32_t>> : LineFormat<std::vector<int32_t>> {};  // Alignments, words
template <> struct TableFormat<std::vector<std::vector<int32_t>>> : LineFormat<std::vector<std::vector<int32_t>>> {};
template <> struct TableFormat<std::vector<std::pair<int32_t, int32_t>>>
    : LineFormat<std::vector<std::pair<int32_t, int32_t>>> {};
template <> struct TableFormat<Posterior> : LineFormat<Posterior> {};
template <> struct TableFormat<std::string> : LineFormat<std::string> {};                            // utt2spk
template <> struct TableFormat<std::vector<std::string>> : LineFormat<std::vector<std::string>> {};  // text, spk2utt
// clang-format on

}  // namespace doppio::io
