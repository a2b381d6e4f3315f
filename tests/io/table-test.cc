#include "support/data.h"
#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

using Ints = std::vector<int32_t>;
using IntTable = std::map<std::string, Ints>;

class Table : public ::testing::Test {
 protected:
  std::string Archive(std::string_view options, std::string_view content) const {
    return fmt::format("ark{}:{}", options, work_.Write("archive", content));
  }

  template <typename T>
  void ExpectRoundTrip(const T& value) const {
    const std::map<std::string, T> table{{"a", value}, {"b", value}};
    for (const char* options : {"b", "t,f"}) {
      WriteTable(fmt::format("ark,scp,{}:{},{}", options, work_.Path("x.ark"), work_.Path("x.scp")), table);
      EXPECT_TRUE(ReadTable<T>("ark:" + work_.Path("x.ark")) == table);
      EXPECT_TRUE(ReadTable<T>("scp,bg:" + work_.Path("x.scp")) == table);
    }
  }

  Workspace work_;
};

TEST_F(Table, EveryKindOfValueSurvives) {
  ExpectRoundTrip(-3);
  ExpectRoundTrip(0.25F);
  ExpectRoundTrip(Ints{1, 2});
  ExpectRoundTrip(Ints{});
  ExpectRoundTrip(std::vector<Ints>{{1, 2}, {}, {3}});
  ExpectRoundTrip(std::vector<std::pair<int32_t, int32_t>>{{1, 6}, {2, 3}});
  ExpectRoundTrip(io::Posterior{{{1, 0.5}}, {}});
  ExpectRoundTrip(std::string("speaker"));
  ExpectRoundTrip(std::vector<std::string>{"two", "w\u00f6rds"});
  ExpectRoundTrip(Vector{1, 2});
}

TEST_F(Table, TextIsReadHoweverItWasSaved) {
  for (const char* text : {"a 1 2\nb\nc 3\n",
                           "\xEF\xBB\xBF"
                           "a\t1  2 \r\nb\r\n\r\n c 3",
                           "a 1 2\rc 3\rb", "a 1 2\nb \n\xEF\xBB\xBF\nc 3\n"}) {
    EXPECT_EQ(ReadTable<Ints>(Archive("", text)), (IntTable{{"a", {1, 2}}, {"b", {}}, {"c", {3}}})) << text;
  }
}

TEST_F(Table, EveryCutOfABinaryArchiveIsNoticed) {
  WriteTable("ark:" + work_.Path("whole"), IntTable{{"first", {1}}, {"second", {2, 3}}});
  const std::string whole = work_.Read("whole");
  for (size_t size = whole.find("second") + 1; size < whole.size(); ++size) {
    EXPECT_THAT(ErrorOf([&] { ReadTable<Ints>(Archive(size % 2 == 0 ? ",bg" : "", whole.substr(0, size))); }),
                Mentions("archive", "truncated", "last good key is 'first'"))
        << size;
    EXPECT_EQ(ReadTable<Ints>(Archive(",p", whole.substr(0, size))).size(), 1U);
  }
}

TEST_F(Table, ScriptFaultsNameTheLineOrAreSkipped) {
  const std::string value = work_.Write("one value", "5\n");
  for (const auto& [line, cause] : {std::pair{"bad", "no file name"},
                                    {"bad /no/such", "No such file"},
                                    {"bad echo 1; exit 2 |", "exit status 2"},
                                    {"# a note", "no comments"}}) {
    const std::string script = work_.Write("scp", fmt::format("a {0}\r\n\n{1}\nz\t{0}", value, line));
    EXPECT_THAT(ErrorOf([&] { ReadTable<Ints>("scp:" + script); }), Mentions("scp:3", cause));
    EXPECT_EQ(ReadTable<Ints>("scp,p:" + script), (IntTable{{"a", {5}}, {"z", {5}}}));
    EXPECT_EQ(io::TableLookup<Ints>("scp,p:" + script).Find("bad"), nullptr);
  }
}

TEST_F(Table, LookupGoesBothWaysAndThroughSpeakers) {
  io::TableLookup<int32_t> values("ark:printf 'c 3\\na 1\\nb 2\\n' |", Archive("", "u b\nv c\nw nobody\n"));
  EXPECT_EQ(*values.Find("u"), 2);
  EXPECT_EQ(values.Find("w"), nullptr);
  EXPECT_EQ(*values.Find("v"), 3);
  EXPECT_THAT(ErrorOf([&] { values.Find("x"); }), Mentions("'x'", "speaker"));
}

TEST_F(Table, LookupHoldsTheUserToTheOptions) {
  io::TableLookup<int32_t> unsorted(Archive(",s,cs", "c 3\na 1\n"));
  EXPECT_EQ(unsorted.Find("a"), nullptr);
  EXPECT_THAT(ErrorOf([&] { unsorted.Close(); }), Mentions("'c' and 'a'", "out of order"));

  io::TableLookup<int32_t> backward(Archive(",s,cs", "a 1\nb 2\n"));
  EXPECT_EQ(*backward.Find("b"), 2);
  EXPECT_EQ(*backward.Find("b"), 2);
  EXPECT_THAT(ErrorOf([&] { backward.Find("a"); }), Mentions("'cs'", "'b' and 'a'"));

  io::TableLookup<int32_t> once(Archive(",o", "a 1\nb 2\n"));
  once.Find("b");
  EXPECT_EQ(*once.Find("a"), 1);
  EXPECT_THAT(ErrorOf([&] { once.Find("b"); }), Mentions("'b'", "twice"));

  EXPECT_THAT(ErrorOf([&] { io::TableLookup<int32_t>(Archive("", "a 1\nb 2\na 3\n")).Find("z"); }),
              Mentions("'a' is repeated"));
}

TEST_F(Table, WritesToTheFilesOfAScript) {
  const std::string script = work_.Write("scp", "a " + work_.Path("a.txt"));
  const IntTable table{{"a", {1}}, {"b", {2}}};
  EXPECT_THAT(ErrorOf([&] { WriteTable("scp,t:" + script, table); }), Mentions("no file for key 'b'"));
  WriteTable("scp,t,p:" + script, table);
  EXPECT_EQ(work_.Read("a.txt"), "1 \n");
}

TEST_F(Table, AKeyThatCouldNotBeReadBackIsNotWritten) {
  const auto error = [&](const std::string& key) {
    return ErrorOf([&] { WriteTable("ark:" + work_.Path("out"), IntTable{{key, {1}}}); });
  };
  EXPECT_THAT(error("\x1B[32mu1"), Mentions("'\\x1b[32mu1'", "control character"));
  EXPECT_THAT(error(std::string(5000, 'u')), Mentions("longer than the limit"));
  EXPECT_FALSE(work_.Exists("out"));
}

TEST_F(Table, BadSpecifiersSayWhatToWrite) {
  EXPECT_THAT(ErrorOf([] { io::TableReader<Ints>("feats.scp"); }), Mentions("'scp:feats.scp'"));
  EXPECT_THAT(ErrorOf([] { io::TableReader<Ints>("ark,x:a"); }), Mentions("'x' is not an option"));
  EXPECT_THAT(ErrorOf([] { io::TableWriter<Ints>("scp,ark:a,b"); }), Mentions("in that order"));
  EXPECT_THAT(ErrorOf([] { io::TableWriter<Ints>("ark,scp:a"); }), Mentions("two file names"));
}

}  // namespace
}  // namespace doppio::testing
