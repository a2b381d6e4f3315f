// Lexicons, language models, symbol tables, topologies, FSTs as text and xconfig, as people and other programs save
// them.

#include "support/expect.h"
#include "support/outcomes.h"

namespace doppio::testing {
namespace {

// One kind of file: a clean one called "in", and a command that makes "result" from it.
struct Kind {
  std::string name;
  std::string clean;
  std::string command;
};

const Kind kLexicon{"Lexicon", "a AH\na EY\ncafé K AE F EY\nto T UW\n中 T AH\n",
                    "prepare-lang in new; cat new/words.txt new/L_disambig.fst >result; rm -r new"};
const Kind kArpa{
    "Arpa",
    "\\data\\\nngram 1=4\nngram 2=2\n\n\\1-grams:\n-99 <s> -0.3\n-0.5 </s>\n-0.6 a -0.2\n-0.7 café -0.1\n\n"
    "\\2-grams:\n-0.2 <s> a\n-0.3 a café\n\n\\end\\\n",
    "arpa2fst --disambig-symbol=#0 --read-symbol-table=lang/words.txt in result"};
const Kind kSymbols{"Symbols", "<eps> 0\na 1\ncafé 2\n#0 3\n<s> 4\n</s> 5\n",
                    "arpa2fst --disambig-symbol=#0 --read-symbol-table=in lm.arpa result"};
const Kind kTopology{"Topology",
                     "<Topology>\n<TopologyEntry>\n<ForPhones>\n1 2 3 4 5 6 7 8\n</ForPhones>\n"
                     "<State> 0 <PdfClass> 0 <Transition> 0 0.75 <Transition> 1 0.25 </State>\n<State> 1 </State>\n"
                     "</TopologyEntry>\n</Topology>\n",
                     "ln -sf ../in lang/topo; make-flat-start-tree --type=mono lang /dev/null result"};
const Kind kFstText{"FstText", "0 1 2 2 0.5\n1 0 3 3\n1 2 4 4 1.25\n2 0.75\n",
                    "chain-make-den-fst tree trans in result /dev/null"};
const Kind kXconfig{"Xconfig",
                    "input name=input dim=4\nrelu-layer name=a dim=4 input=Append(-1, 0, 1)\n"
                    "output-layer name=output dim=3\n",
                    "nnet3-xconfig in new; mv new/ref.raw result; rm -r new"};

class LanguageFiles : public ::testing::Test {
 protected:
  void Use(const Kind& kind) {
    kind_ = kind;
    work_.Write("in", kind.clean);
    work_.Write("lexicon", kLexicon.clean);
    work_.Write("lm.arpa", kArpa.clean);
    work_.Run("prepare-lang --position-dependent-phones=false lexicon lang; make-flat-start-tree lang tree trans");
    clean_result_ = Succeed(work_, kind.command).result;
  }

  Success Accepted(const std::string& text) const {
    work_.Write("in", text);
    return Succeed(work_, kind_.command);
  }

  void ExpectSame(const std::string& text) const {
    const Success success = Accepted(text);
    EXPECT_TRUE(success.result == clean_result_) << text;
    EXPECT_THAT(success.err, ::testing::Not(Mentions("WARNING"))) << text;
  }

  void ExpectRefused(const std::string& text, const Facts& facts) const {
    work_.Write("in", text);
    ExpectRefusal(work_, kind_.command, facts);
  }

  std::string With(std::string_view from, std::string_view to) const { return Replaced(kind_.clean, from, to); }

  Workspace work_;
  Kind kind_;
  std::string clean_result_;
};

class EveryLanguageFile : public LanguageFiles, public ::testing::WithParamInterface<const Kind*> {};

TEST_P(EveryLanguageFile, IsReadHoweverItWasSaved) {
  Use(*GetParam());
  ExpectSame(WithBom(WithCrLf(kind_.clean)));
  ExpectSame(With("\n", "\r"));
  ExpectSame(With(" ", "\t").substr(0, kind_.clean.size() - 1));
  ExpectSame("\n  " + With("\n", " \n \t\n  "));
}

TEST_P(EveryLanguageFile, IsRefusedIfEmptyOrEncodedOtherwise) {
  Use(*GetParam());
  const std::string file = kind_.name == "Topology" ? "lang/topo" : "in:";
  const std::string gzipped = work_.Run("gzip -c in").out;
  if (GetParam() == &kLexicon || GetParam() == &kArpa) {
    ExpectSame(gzipped);
    ExpectRefused(gzipped.substr(0, gzipped.size() - 12), {file, "truncated"});
    ExpectRefused(gzipped.substr(0, gzipped.size() - 8) + "12345678", {file, "damaged"});
  } else {
    ExpectRefused(gzipped, {file, "gzip"});
  }
  ExpectRefused(AsUtf16(kind_.clean), {"UTF-16"});
  ExpectRefused("", {file, "empty"});
}

INSTANTIATE_TEST_SUITE_P(, EveryLanguageFile,
                         ::testing::Values(&kLexicon, &kArpa, &kSymbols, &kTopology, &kFstText, &kXconfig),
                         [](const auto& about) { return about.param->name; });

TEST_F(LanguageFiles, LexiconsInTheWaysOfTheCmuDictionaryAndOfSpreadsheets) {
  Use(kLexicon);
  ExpectSame(";;; # CMUdict\n;;;\n" + With("a EY", "a(1)  EY"));
  ExpectSame(With("a EY", "a(2) EY # place,\tirish name"));
  ExpectSame("# made by hand\n#\n" + kind_.clean + "to\tT UW\t\t\n");
  ExpectSame(With("中 ", "中\u3000"));
  ExpectSame(With("a EY", "a 1.0 0.04 2.1 1.2 EY"));
  EXPECT_THAT(Accepted("# AE T\n" + kind_.clean).result, Mentions("\n# 1\n"));
  EXPECT_THAT(Accepted(kind_.clean + "#HASH AE T\nD\xC9J\xC0 T AH\n").result, Mentions("#HASH", "D\xC9J\xC0"));

  ExpectRefused(With("to T", "to be\tT"), {"in:4", "'to be'", "space"});
  ExpectRefused(kind_.clean + "tw", {"in:6", "'tw' has no phones"});
  EXPECT_EQ(Accepted("a 1 AH\nto 1 T UW\n").result, Accepted("a AH\nto T UW\n").result);
  kind_.command = "prepare-lang --with-probabilities in new";
  ExpectRefused("a\t0.99\t0.04\tAH\n", {"in:1", "'0.04'", "one number after it, or four"});
  ExpectRefused("a 0,5 AH\n", {"in:1", "probability", "0,5"});
}

TEST_F(LanguageFiles, LanguageModelsOfSrilmKenlmAndIrstlm) {
  Use(kArpa);
  ExpectSame("# Input file: text\n# Smoothing: Modified Kneser-Ney\n" +
             Replaced(With("-99 <s>", "0\t<s>"), "-0.5 </s>", "-0.5\t</s>\t0"));
  ExpectSame("\n" + Replaced(With("ngram 1=4", "ngram  1=         4"), "-99", "-inf"));
  ExpectSame("Beginning of data mark: \\data\\\nend of data mark: \\end\\\n" + With("-0.6 a", "-6e-01 a") + "A note\n");

  const Success across = Accepted(Replaced(With("2=2", "2=3"), "-0.2 <s> a", "-1 <s> <s>\n-0.2 <s> a"));
  EXPECT_TRUE(across.result == clean_result_);
  ExpectWarning(across.err, {"'<s> <s>'", "across"});
  const Success miscounted = Accepted(With("2=2", "2=2000000000000"));
  EXPECT_TRUE(miscounted.result == clean_result_);
  ExpectWarning(miscounted.err, {"in:", "2000000000000 2-grams", "there are 2"});
  ExpectWarning(Accepted(With("-0.7 café", "0.2 café")).err, {"in:", "above 1", "logarithms"});

  ExpectRefused("iARPA\n\n" + kind_.clean, {"in:1", "IRSTLM", "compile-lm"});
  ExpectRefused("mmap lm format version 5\n", {"in:1", "KenLM"});
  ExpectRefused("SRILM_BINARY_NGRAM_002\n", {"in:1", "SRILM"});
  ExpectRefused(kind_.clean + kind_.clean, {"in:16", "second language model"});
  ExpectRefused(With("\\end\\\n", ""), {"in:", "truncated"});
  ExpectRefused(With("ngram 2=2\n", ""), {"in:10", "\\2-grams:"});
  ExpectRefused(With("-0.3 a café", "-0.3 a"), {"in:13", "2 word(s)"});
  ExpectRefused(Replaced(With("café", "CAFÉ"), " a", " A"), {"in:", "no word", "case"});
}

TEST_F(LanguageFiles, SymbolTablesThatContradictThemselvesOrLackEpsilon) {
  Use(kSymbols);
  ExpectSame("café 2\n" + kind_.clean);
  ExpectRefused(With("café 2", "café 1"), {"in:3", "'a' and 'café'", "id 1"});
  ExpectRefused(With("café 2", "2 café"), {"in:3", "a symbol and an integer"});
  ExpectRefused(With("café 2", "café 4294967298"), {"in:3", "4294967298"});
  ExpectRefused(With("<eps> 0\na 1", "a 0"), {"'a'", "id 0", "<eps>"});
  ExpectRefused(With("#0 3\n", ""), {"lacks '#0'"});
}

TEST_F(LanguageFiles, TopologiesWithSlips) {
  Use(kTopology);
  ExpectRefused(With("</Topology>\n", ""), {"lang/topo", "truncated"});
  ExpectRefused(With("0.75", "0,75"), {"lang/topo", "0,75"});
  ExpectRefused(With("<Transition> 1", "<Transition> 2"), {"lang/topo", "state 2, which does not exist"});
  ExpectRefused(With(" 7 8", " 7 7"), {"lang/topo", "phone 7 twice"});
  ExpectRefused(With(" 7 8", " 7"), {"phone 8", "not in the topology"});
}

TEST_F(LanguageFiles, FstTextWithSlips) {
  Use(kFstText);
  ExpectRefused(With("1 0 3 3", "\n1 0 AH AH"), {"in:", "line 3", "numeric labels", "AH"});
  ExpectRefused(With("4 4 1.25", "4 1.25"), {"in:", "line 3", "two numeric labels"});
  ExpectRefused(With("1.25", "1,25"), {"in:", "line 3", "'1,25'"});
  ExpectRefused(With("1 2 4", "1 2000000000 4"), {"in:", "line 3", "too large"});
  ExpectRefused(With("1.25", "nan"), {"in:", "cost nan"});
  ExpectRefused(With("2 0.75\n", ""), {"accepts no phone sequence"});
}

TEST_F(LanguageFiles, XconfigWithSlips) {
  Use(kXconfig);
  ExpectSame("# Réseau\n" + With("dim=3", "dim = 3  # 输出"));
  ExpectRefused(With("dim=3", "dim=$num_targets"), {"in:3", "$num_targets"});
  ExpectRefused(With("name=a dim", "name=a\u00A0dim"), {"in:2", "no-break space"});
  ExpectRefused(With(" input=App", "\n  input=App"), {"in:3"});
  ExpectRefused(kind_.clean.substr(0, kind_.clean.find(", 1)")), {"in:2", "unbalanced"});
  ExpectRefused(With("output-layer name=output dim=3\n", ""), {"in:", "output"});
}

}  // namespace
}  // namespace doppio::testing
