// Lattices in tables. Either kind can be read as the other.
#pragma once

#include <variant>

#include "io/table.h"
#include "wfst/lattice.h"

namespace doppio::wfst {

// A lattice of the kind that was read, or that is to be written.
using AnyLattice = std::variant<Lattice, CompactLattice>;

void ConvertLattice(AnyLattice& lattice, bool compact);

}  // namespace doppio::wfst

namespace doppio::io {

template <>
struct TableFormat<wfst::Lattice> {
  static void ReadEntry(ByteReader& bytes, wfst::Lattice& lattice);
  static void WriteEntry(Writer& out, const wfst::Lattice& lattice);
};

template <>
struct TableFormat<wfst::CompactLattice> {
  static void ReadEntry(ByteReader& bytes, wfst::CompactLattice& lattice);
  static void WriteEntry(Writer& out, const wfst::CompactLattice& lattice);
};

template <>
struct TableFormat<wfst::AnyLattice> {
  static void ReadEntry(ByteReader& bytes, wfst::AnyLattice& lattice);
  static void WriteEntry(Writer& out, const wfst::AnyLattice& lattice);
};

}  // namespace doppio::io
