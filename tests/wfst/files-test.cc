#include "support/bytes.h"
#include "support/expect.h"
#include "support/graphs.h"
#include "support/workspace.h"
#include "wfst/fst-io.h"
#include "wfst/lattice-io.h"
#include "wfst/symbol-table.h"

namespace doppio::testing {
namespace {

std::string FstBytes(const Fst& fst, bool binary, wfst::FstType type) {
  StringSink sink;
  Writer out(sink, binary);
  wfst::WriteFst(out, fst, type);
  return sink.bytes();
}

Fst FstFrom(const std::string& text, bool binary) {
  ByteReader bytes(OpenString(text), "test");
  Reader in(bytes, binary);
  return wfst::ReadFst(in);
}

constexpr std::array kTypes{wfst::FstType::kVector, wfst::FstType::kConst, wfst::FstType::kCompactAcceptor};

TEST(FstFiles, EveryFormIsReadFromTheMiddleOfAStream) {
  Random random(1);
  const Fst fst = RandomFst(random, {.cyclic = true});
  for (const bool binary : {true, false}) {
    for (const wfst::FstType type : kTypes) {
      ByteReader bytes(OpenString(FstBytes(fst, binary, type) + "<Next> "), "test");
      Reader in(bytes, binary);
      ExpectSameRelation(RelationOf(wfst::ReadFst(in)), RelationOf(fst));
      EXPECT_EQ(in.ReadToken(), "<Next>");
    }
  }
}

TEST(FstFiles, EveryCutIsAnErrorAndNoDamageCrashes) {
  Random random(2);
  const Fst fst = RandomFst(random, {.states = 3});
  for (const wfst::FstType type : kTypes) {
    const std::string whole = FstBytes(fst, true, type);
    for (size_t i = 0; i < whole.size(); ++i) {
      EXPECT_THAT(ErrorOf([&] { FstFrom(whole.substr(0, i), true); }), Mentions("truncated")) << i;
      std::string damaged = whole;
      damaged[i] = '\x7F';
      ErrorOf([&] { FstFrom(damaged, true); });
    }
  }
}

TEST(FstFiles, TextIsReadHoweverItWasSaved) {
  const Workspace work;
  const Fst fst = wfst::ReadFst(work.Write("a.txt",
                                           "\xEF\xBB\xBF"
                                           "1 0 2 3 0.5\r\n\r\n0\t1.5"));
  EXPECT_EQ(RelationOf(fst), (Relation{{{{2}, {3}}, 2.0}}));
  EXPECT_THAT(ErrorOf([&] { wfst::ReadFst(work.Write("b.txt", "0 1 a b\n")); }), Mentions("b.txt", "'0 1 a b'"));
  EXPECT_THAT(ErrorOf([&] { wfst::ReadFst(work.Write("c.txt", "0 1 1 1 nan\n1\n")); }), Mentions("c.txt", "nan"));
  EXPECT_THAT(ErrorOf([&] { wfst::ReadFst(work.Write("d.txt", "0 2000000000 1 1\n")); }), Mentions("too large"));
}

TEST(LatticeFiles, EitherKindIsReadAsTheOther) {
  const std::string compact = "\n0\t1\t7\t1.5,20,3_4\n1\t0.25,0,5\n\n";
  const std::string plain = "\n0\t2\t3\t7\t1.5,20\n1\t3\t5\t0\t0.25,0\n2\t1\t4\t0\n3\n\n";
  const auto lattice = FromBytes<wfst::CompactLattice>(compact);
  EXPECT_EQ(BytesOf(FromBytes<wfst::CompactLattice>(BytesOf(lattice, true)), false), compact);
  EXPECT_EQ(BytesOf(FromBytes<wfst::Lattice>(BytesOf(lattice, true)), false), plain);
  EXPECT_EQ(BytesOf(FromBytes<wfst::CompactLattice>(BytesOf(FromBytes<wfst::Lattice>(plain), true)), false),
            "\n0\t1\t7\t1.75,20,3_4_5\n1\n\n");
  EXPECT_THAT(ErrorOf([] { FromBytes<wfst::Lattice>(FstBytes({}, true, wfst::FstType::kVector)); }),
              Mentions("expected a lattice"));
  EXPECT_THAT(ErrorOf([] { wfst::BestPath(FromBytes<wfst::Lattice>("\n0 0 1 1\n0\n")); }), Mentions("cycle"));
}

TEST(SymbolTables, ConflictsNameTheLine) {
  const Workspace work;
  EXPECT_EQ(wfst::ReadSymbolTable(work.Write("a", "<eps>\t0\r\n\r\nyes 4")).Find("yes"), 4);
  EXPECT_THAT(ErrorOf([&] { wfst::ReadSymbolTable(work.Write("b", "a 1\nb 1\n")); }), Mentions("b:2", "'a' and 'b'"));
  EXPECT_THAT(ErrorOf([&] { wfst::ReadSymbolTable(work.Write("c", "a 1\na 2\n")); }), Mentions("c:2", "two ids"));
}

}  // namespace
}  // namespace doppio::testing
