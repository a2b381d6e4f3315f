// The feature files of HTK and CMU Sphinx as table values. Both are big-endian, and have no marker.
#pragma once

#include <cstdint>

#include "io/table.h"

namespace doppio {

struct HtkFeatures {
  static constexpr uint16_t kMfcc = 6;
  static constexpr uint16_t kFbank = 7;
  static constexpr uint16_t kWithEnergy = 0100;
  static constexpr uint16_t kWithC0 = 020000;

  Matrix frames;
  int32_t period = 100000;  // In units of 100 ns
  uint16_t kind = 0;
};

template <>
struct TableFormat<HtkFeatures> {
  static void ReadEntry(ByteReader& bytes, HtkFeatures& features);
  static void WriteEntry(Writer& out, const HtkFeatures& features);
};

struct SphinxFeatures {
  Matrix frames;  // Always 13 columns
};

template <>
struct TableFormat<SphinxFeatures> {
  static void ReadEntry(ByteReader& bytes, SphinxFeatures& features);
};

}  // namespace doppio
