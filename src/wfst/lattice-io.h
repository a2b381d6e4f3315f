// Lattices in tables. Either kind can be read as the other.
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "io/table.h"
#include "wfst/lattice.h"

namespace doppio {

template <>
struct TableFormat<Lattice> {
  static void ReadEntry(ByteReader& bytes, Lattice& lattice);
  static void WriteEntry(Writer& out, const Lattice& lattice);
};

template <>
struct TableFormat<CompactLattice> {
  static void ReadEntry(ByteReader& bytes, CompactLattice& lattice);
  static void WriteEntry(Writer& out, const CompactLattice& lattice);
};

// A lattice of the kind that was read, or that is to be written.
using AnyLattice = std::variant<Lattice, CompactLattice>;

void ConvertLattice(AnyLattice& lattice, bool compact);

template <>
struct TableFormat<AnyLattice> {
  static void ReadEntry(ByteReader& bytes, AnyLattice& lattice);
  static void WriteEntry(Writer& out, const AnyLattice& lattice);
};

}  // namespace doppio
