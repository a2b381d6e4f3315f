// OpenFst's files and Kaldi's text form. They carry no binary marker, so these are not Read and Write overloads.
#pragma once

#include <string>

#include "io/file.h"
#include "io/reader.h"
#include "io/table.h"
#include "io/writer.h"
#include "wfst/fst.h"

namespace doppio::wfst {

class SymbolTable;

enum class FstType { kVector, kConst, kCompactAcceptor };

// Reads one transducer from the middle of a stream, and not a byte more: any of the three types from a binary stream,
// else the text form, which ends with an empty line. Symbol tables are skipped. States and costs are checked.
Fst ReadFst(Reader& in);

// The type only matters to a binary stream.
void WriteFst(Writer& out, const Fst& fst, FstType type = FstType::kVector);

// A whole file, binary or text.
Fst ReadFst(const std::string& rxfilename);
Fst ReadFstFile(Reader& in);  // The same inside ReadFile.

// Writes a binary file and commits it. Symbols, if given, are stored for both sides.
void CommitFst(Output& output, const Fst& fst, FstType type = FstType::kVector, const SymbolTable* symbols = nullptr);

}  // namespace doppio::wfst

namespace doppio::io {

template <>
struct TableFormat<Fst> {
  static void ReadEntry(ByteReader& bytes, Fst& fst);
  static void WriteEntry(Writer& out, const Fst& fst);
};

}  // namespace doppio::io
