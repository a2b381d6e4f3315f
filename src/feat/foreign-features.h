// The feature files of HTK and CMU Sphinx as table values. Both are big-endian, and have no marker.
#pragma once

#include <cstdint>

#include "io/table.h"

namespace doppio::feat {

struct HtkFeatures {
  static constexpr uint16_t kMfcc = 6;
  static constexpr uint16_t kFbank = 7;
  static constexpr uint16_t kWithEnergy = 0100;
  static constexpr uint16_t kWithC0 = 020000;

  Matrix frames;
  int32_t period = 100000;  // In units of 100 ns
  uint16_t kind = 0;
};

struct SphinxFeatures {
  Matrix frames;  // Always 13 columns
};

}  // namespace doppio::feat

namespace doppio::io {

template <>
struct TableFormat<feat::HtkFeatures> {
  static void ReadEntry(ByteReader& bytes, feat::HtkFeatures& features);
  static void WriteEntry(Writer& out, const feat::HtkFeatures& features);
};

template <>
struct TableFormat<feat::SphinxFeatures> {
  static void ReadEntry(ByteReader& bytes, feat::SphinxFeatures& features);
};

}  // namespace doppio::io
