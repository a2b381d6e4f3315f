#include <limits>

#include "io/file.h"
#include "io/general-matrix.h"
#include "support/bytes.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

using namespace std::string_literals;

io::SparseMatrix SmallSparse() {
  io::SparseMatrix matrix(3);
  matrix.Add(1, 0.5);
  matrix.Add(2, 0.25);
  matrix.EndRow();
  matrix.EndRow();
  return matrix;
}

TEST(Stream, PrimitivesHaveKaldisBytes) {
  for (const bool binary : {false, true}) {
    StringSink sink;
    Writer out(sink, binary);
    out.WriteToken("<A>");
    out.WriteInt(-2);
    out.WriteUnsigned(3);
    out.WriteFloat(0.5);
    out.WriteBool(true);
    out.WriteIntList(std::vector{7});
    out.WritePairList(std::vector{std::pair{1, 2}});
    EXPECT_EQ(sink.bytes(),
              binary ? "<A> \4\xfe\xff\xff\xff\xfc\3\0\0\0\4\0\0\0\x3fT\4\1\0\0\0\7\0\0\0\4\1\0\0\0\1\0\0\0\2\0\0\0"s
                     : "<A> -2 3 0.5 T [ 7 ]\n[ 1,2 ]\n");
    ByteReader bytes(OpenString(sink.bytes()), "test");
    Reader in(bytes, binary);
    EXPECT_FALSE(in.Accept("<A"));
    EXPECT_EQ(in.PeekToken(), "<A>");
    EXPECT_EQ(in.ReadToken(), "<A>");
    EXPECT_EQ(in.ReadInt(), -2);
    EXPECT_EQ(in.ReadUnsigned(), 3U);
    EXPECT_EQ(in.ReadDouble(), 0.5);
    EXPECT_TRUE(in.ReadBool());
    EXPECT_EQ(in.ReadIntList(), std::vector{7});
    EXPECT_EQ(in.ReadPairList(), (std::vector{std::pair{1, 2}}));
    EXPECT_EQ(in.PeekToken(), "");
  }
}

TEST(Stream, TextMatrixIsReadHoweverItWasSaved) {
  for (const char* text :
       {" [\n  1 2 \n  3 4 ]\n", "\xEF\xBB\xBF[ 1 2\r\n\r\n3\t4 ]\r\n", "[1 2;3 4]", "[\r1 2.0\r+3 4e0\r]"}) {
    EXPECT_EQ(FromBytes<Matrix>(text), Matrix(2, 2, {1, 2, 3, 4})) << text;
  }
  EXPECT_TRUE(FromBytes<Matrix>("[]").empty());
  EXPECT_EQ(FromBytes<Matrix>(BytesOf(DoubleMatrix(1, 2, {1, 2}), true)), Matrix(1, 2, {1, 2}));
}

TEST(Stream, BadTextNamesTheFault) {
  EXPECT_THAT(ErrorOf([] { FromBytes<Matrix>("[ 1 2\n3 ]"); }), Mentions("row 2 has 1", "first has 2"));
  EXPECT_THAT(ErrorOf([] { FromBytes<Matrix>("[ 0,5 1 ]"); }), Mentions("'0,5'", "decimal point"));
  EXPECT_THAT(ErrorOf([] { FromBytes<Matrix>("[ \u22121 ]"); }), Mentions("typographic minus"));
  EXPECT_THAT(ErrorOf([] { FromBytes<Vector>("[ 1\n2 ]"); }), Mentions("expected a vector"));
  EXPECT_THAT(ErrorOf([] { FromBytes<GeneralMatrix>("rows=1 dim=3 [ 3 1 ]\n"); }), Mentions("label 3", "0 to 2"));
}

TEST(Stream, EveryFormSurvivesAndEveryCutIsNoticed) {
  const Matrix dense = GaussianMatrix(9, 2, 1);
  for (const GeneralMatrix& matrix :
       {GeneralMatrix(dense), GeneralMatrix(SmallSparse()), GeneralMatrix(io::CompressedMatrix(dense)),
        GeneralMatrix(io::CompressedMatrix(dense, io::Compression::kTwoByte)),
        GeneralMatrix(io::CompressedMatrix(dense, io::Compression::kOneByte))}) {
    const std::string bytes = BytesOf(matrix, true);
    EXPECT_TRUE(FromBytes<GeneralMatrix>(bytes) == matrix);
    EXPECT_LT(RelativeError(FromBytes<GeneralMatrix>(BytesOf(matrix, false)).ToDense(), matrix.ToDense()), 1e-6);
    for (size_t size = 0; size < bytes.size(); ++size) {
      EXPECT_THAT(ErrorOf([&] { FromBytes<GeneralMatrix>(bytes.substr(0, size)); }), Mentions("truncated")) << size;
    }
  }
}

TEST(Stream, NothingIsAllocatedOnTheWordOfAHeader) {
  const Workspace work;
  const std::string path =
      work.Write("huge", "\0BFM \4\xff\xff\xff\x7f\4\xff\xff\xff\x7f"s + std::string(3 << 20, 'x'));
  EXPECT_THAT(ErrorOf([&] { ReadMatrix(path); }), Mentions("huge", "truncated or damaged", "3.15 MB"));
  EXPECT_THAT(ErrorOf([&] { ReadMatrix("cat " + path + " |"); }), Mentions("huge", "too large or damaged", "memory"));
  const std::string cut = work.Write("cut", "\0BFM \4\0\0\x10\0\4\x10\0\0\0"s + std::string(3 << 20, 'x'));
  EXPECT_THAT(ErrorOf([&] { ReadMatrix("cat " + cut + " |"); }), Mentions("cut", "truncated or damaged", "3.15 MB"));
  const Matrix large(1000, 700, 1.5);
  WriteObject(path, large, true);
  EXPECT_TRUE(ReadMatrix("cat " + path + " |") == large);
}

TEST(Compression, ErrorIsWithinAStepAndCuttingAddsNone) {
  const Matrix matrix = GaussianMatrix(200, 5, 2);
  for (const auto& [method, bound] : {std::pair{io::Compression::kSpeechFeature, 0.01},
                                      {io::Compression::kTwoByte, 5e-5},
                                      {io::Compression::kOneByte, 0.012}}) {
    const GeneralMatrix compressed = io::CompressedMatrix(matrix, method);
    EXPECT_LT(RelativeError(compressed.ToDense(), matrix), bound);
    const std::vector<int32_t> rows{0, 0, 0, 1, 2, 3, 199, 199};
    EXPECT_EQ(compressed.SelectRows(rows).ToDense(), GeneralMatrix(compressed.ToDense()).SelectRows(rows).ToDense());
  }
}

TEST(GeneralMatrix, DecodesWithAStride) {
  Vector out(8, 9);
  GeneralMatrix(SmallSparse()).DecodeTo(out.data(), 4);
  EXPECT_EQ(out, (Vector{0, 0.5, 0.25, 9, 0, 0, 0, 9}));
}

TEST(GeneralMatrix, FindsTheFirstValueThatIsNotFinite) {
  Matrix matrix(100, 3, std::numeric_limits<float>::max());
  EXPECT_FALSE(DescribeNonFinite(matrix));
  matrix(99, 2) = -std::numeric_limits<float>::infinity();
  EXPECT_EQ(DescribeNonFinite(matrix), "an infinite value (-inf) at frame 99, column 2");
  matrix(30, 1) = NAN;
  EXPECT_THAT(ErrorOf([&] { GeneralMatrix(matrix).Compress(); }), Mentions("NaN at frame 30, column 1"));
  io::SparseMatrix sparse = SmallSparse();
  sparse.Add(0, NAN);
  sparse.EndRow();
  EXPECT_EQ(DescribeNonFinite(GeneralMatrix(sparse)), "NaN at frame 2, column 0");
}

}  // namespace
}  // namespace doppio::testing
