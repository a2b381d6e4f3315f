#include "wfst/graph-source.h"

#include <cstring>
#include <ios>
#include <limits>
#include <stdexcept>

#include "base/integer-math.h"
#include "base/module.h"
#include "io/mapped-file.h"
#include "wfst/file-format.h"
#include "wfst/fst-io.h"

namespace doppio::wfst {
namespace {

class MemorySource final : public ArcSource {
 public:
  explicit MemorySource(Fst fst) : fst_(std::move(fst)) {}

  int32_t Start() const override { return fst_.start; }
  int32_t NumStates() const override { return fst_.NumStates(); }
  float Final(int32_t state) const override { return fst_.states[state].final; }
  void GetArcs(int32_t state, std::vector<Arc>& arcs) const override { arcs = fst_.states[state].arcs; }

 private:
  Fst fst_;
};

// The arrays need not be aligned in the file, so their elements are copied out.
class MappedSource final : public ArcSource {
 public:
  MappedSource(const std::string& path, FstHeader header, size_t offset)
      : file_(path), header_(std::move(header)), rest_(file_.bytes().substr(offset)) {
    states_ = TakeArray(header_.states, sizeof(ConstState));
    arcs_ = TakeArray(header_.arcs, sizeof(Arc));
  }

  int32_t Start() const override { return static_cast<int32_t>(header_.start); }
  int32_t NumStates() const override { return static_cast<int32_t>(header_.states); }
  float Final(int32_t state) const override { return StateAt(state).final; }

  void GetArcs(int32_t state, std::vector<Arc>& arcs) const override {
    const ConstState found = StateAt(state);
    if (int64_t{found.first_arc} + found.arcs > header_.arcs)
      Fail("{} is damaged: the arcs of state {} are out of place", name, state);
    arcs.resize(found.arcs);
    if (found.arcs > 0) std::memcpy(arcs.data(), arcs_ + found.first_arc * sizeof(Arc), found.arcs * sizeof(Arc));
  }

  std::string_view trailer() const { return rest_; }

 private:
  const char* TakeArray(int64_t count, size_t size) {
    constexpr size_t kAlignment = 16;
    const size_t offset = file_.bytes().size() - rest_.size();
    if (header_.aligned) rest_.remove_prefix(std::min(RoundUp(offset, kAlignment) - offset, rest_.size()));
    if (count < 0 || static_cast<size_t>(count) > rest_.size() / size)
      Fail("the graph is truncated: its header gives {} states and {} arcs", header_.states, header_.arcs);
    const char* array = rest_.data();
    rest_.remove_prefix(count * size);
    return array;
  }

  ConstState StateAt(int32_t state) const {
    file_.CheckUnchanged();
    ConstState found{};
    std::memcpy(&found, states_ + state * sizeof found, sizeof found);
    return found;
  }

  io::MappedFile file_;
  FstHeader header_;
  std::string_view rest_;
  const char* states_ = nullptr;
  const char* arcs_ = nullptr;
};

std::shared_ptr<ArcSource> ReadWithOpenFst(const std::string& path, uint64_t body) {
  const Module module("libdoppio-lookahead.so", "DoppioReadWithOpenFst");
  if (!module) Fail(ErrorKind::kSystem, "cannot load OpenFst: {}", module.failure());
  try {
    std::shared_ptr<ArcSource> source(module.Entry<decltype(DoppioReadWithOpenFst)>()(path.c_str(), body));
    if (source != nullptr) return source;
  } catch (const std::ios_base::failure&) {
    Fail("the graph is truncated");
  } catch (const std::length_error&) {  // From a size that cannot be true.
  }
  Fail("the graph is damaged");
}

// In a table that was renumbered for look-ahead, symbols that no graph uses may share an id.
SymbolTable TableOf(const SymbolList& symbols) {
  SymbolTable table;
  for (const auto& [id, symbol] : symbols) {
    if (id < 0 || id >= std::numeric_limits<int32_t>::max()) Fail("the graph's symbol table is damaged");
    if (!table.symbols().contains(static_cast<int32_t>(id))) table.Add(symbol, static_cast<int32_t>(id));
  }
  return table;
}

}  // namespace

SharedSource SourceOf(Fst fst) { return std::make_shared<MemorySource>(std::move(fst)); }

Fst ToFst(const ArcSource& source) {
  Fst fst{source.Start(), std::vector<Fst::State>(source.NumStates())};
  for (int32_t s = 0; s < fst.NumStates(); ++s) fst.states[s].final = ReadState(source, s, fst.states[s].arcs);
  return fst;
}

float ReadState(const ArcSource& source, int32_t state, std::vector<Arc>& arcs) {
  source.GetArcs(state, arcs);
  const float final = source.Final(state);
  const int32_t states = source.NumStates();
  bool sound = final > -kInfiniteCost;
  for (const Arc& arc : arcs)
    sound &= arc.next >= 0 && arc.next < states && arc.ilabel >= 0 && arc.olabel >= 0 && arc.weight > -kInfiniteCost;
  if (!sound) Fail("{} is damaged at state {}", source.name, state);
  return final;
}

std::vector<bool> OutputLabels(const ArcSource& source) {
  std::vector<bool> found(1);
  std::vector<Arc> arcs;
  for (int32_t s = 0; s < source.NumStates(); ++s) {
    ReadState(source, s, arcs);
    for (const Arc& arc : arcs) {
      if (arc.olabel >= std::ssize(found)) found.resize(static_cast<size_t>(arc.olabel) + 1);
      found[arc.olabel] = true;
    }
  }
  return found;
}

OpenedGraph OpenGraph(const std::string& path, int64_t least_mapped_bytes) {
  ByteReader bytes(OpenFile(path), path);
  return WithContext(path, [&] {
    constexpr size_t kTrailerBytes = 256;
    OpenedGraph opened;
    std::shared_ptr<ArcSource> source;
    SymbolList symbols;
    if (bytes.Peek() == ByteReader::kEnd) Fail("the file is empty");
    if (bytes.Peek() == FstHeader::kFirstByte) {
      Reader in(bytes, true);
      const FstHeader header = ReadFstHeader(in, &symbols);
      const bool standard = header.arc_type == "standard";
      if (standard && (header.fst_type == "ngram" || header.fst_type == "olabel_lookahead")) {
        source = ReadWithOpenFst(path, bytes.offset());
      } else if (standard && header.fst_type == "const" &&
                 static_cast<int64_t>(bytes.BytesLeft().value_or(0)) >= least_mapped_bytes) {
        auto mapped = std::make_shared<MappedSource>(path, header, bytes.offset());
        opened.trailer = mapped->trailer().substr(0, kTrailerBytes);
        opened.mapped = true;
        source = std::move(mapped);
      }
    }
    if (source == nullptr) {
      ByteReader again(OpenFile(path), path);
      Reader in = Reader::Detect(again);
      source = std::make_shared<MemorySource>(ReadFstFile(in));
      opened.trailer = again.Peek(kTrailerBytes);
    }
    if (source->Start() < 0 || source->Start() >= source->NumStates()) Fail("the graph is empty");
    source->name = path;
    opened.source = std::move(source);
    opened.output_symbols = TableOf(symbols);
    return opened;
  });
}

}  // namespace doppio::wfst
