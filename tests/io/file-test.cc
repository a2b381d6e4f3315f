#include "io/file.h"

#include <csignal>

#include "support/expect.h"
#include "support/workspace.h"

namespace doppio::testing {
namespace {

using ::testing::ElementsAre;

std::string ReadFirstByteAndClose(const std::string& rxfilename) {
  return ErrorOf([&] {
    ByteReader bytes = OpenInput(rxfilename);
    bytes.Get();
    bytes.Close();
  });
}

void WriteText(const std::string& wxfilename, const std::string& text) {
  Output output(wxfilename);
  output.Write(text);
  output.Commit();
}

TEST(Pipe, AFailureOfAnyStageIsAnError) {
  for (const char* command :
       {"exit 3 |", "(echo a; exit 3) | cat | cat |", "(exit 3) | yes | head -n 1 |", "(exit 3) | yes |",
        "( (exit 3) | cat ) | cat |", "(exit 3) | cat; echo more |", "true && (exit 3) | cat |"}) {
    EXPECT_THAT(ReadFirstByteAndClose(command), Mentions("exit 3", "exit status 3")) << command;
  }
  EXPECT_THAT(ReadFirstByteAndClose("sh -c 'kill -9 $$' 2>/dev/null | cat |"), Mentions("137"));
  EXPECT_THAT(ErrorOf([] { ReadMatrix("echo '[ 1'; exit 4 |"); }), Mentions("exit status 4"));
}

TEST(Pipe, ABrokenPipeIsNot) {
  const auto before = std::signal(SIGPIPE, SIG_IGN);  // As under some job schedulers
  for (const char* command :
       {"yes |", "yes | head -n 2 |", "yes | cat | cat |", "false || echo a |", "echo a # note |"}) {
    EXPECT_EQ(ReadFirstByteAndClose(command), "no error") << command;
  }
  std::signal(SIGPIPE, before);
  EXPECT_EQ(ReadMatrix("yes | head -n 0 && echo '[ 1 ]' |"), Matrix(1, 1, 1.0F));
}

TEST(Pipe, OutputCommandsAreChecked) {
  const Workspace work;
  const std::string much(1 << 20, 'x');
  EXPECT_THAT(ErrorOf([&] { WriteText("| exit 5", much); }), Mentions("exit status 5"));
  EXPECT_THAT(ErrorOf([&] { WriteText("| (cat; exit 6) | cat >/dev/null", "x"); }), Mentions("exit status 6"));
  WriteText("| head -c 2 >" + work.Path("head"), much);
  EXPECT_EQ(work.Read("head"), "xx");
}

TEST(Output, TheOldFileStaysUntilCommit) {
  const Workspace work;
  const std::string path = work.Write("model", "old");
  work.Run("chmod 640 model");
  {
    Output output(path);
    output.Write(std::string(1 << 20, 'x'));
    output.Flush();
    EXPECT_EQ(work.Read("model"), "old");
  }
  EXPECT_THAT(work.List(), ElementsAre("model"));
  WriteText(path, "new");
  EXPECT_EQ(work.Read("model"), "new");
  EXPECT_EQ(work.Run("stat -c %a model").out, "640\n");
  EXPECT_THAT(work.List(), ElementsAre("model"));
}

TEST(Output, KeepsSymbolicLinks) {
  const Workspace work;
  work.Run("mkdir real; ln -s real/file inner; ln -s inner outer");
  for (const char* text : {"first", "second"}) {
    WriteText(work.Path("outer"), text);
    EXPECT_EQ(work.Read("real/file"), text);
  }
  EXPECT_EQ(work.Run("readlink outer inner").out, "inner\nreal/file\n");
}

TEST(Output, BadNamesAreRefusedAtOnce) {
  const Workspace work;
  EXPECT_THAT(ErrorOf([&] { Output(work.Path("no/file")); }), Mentions("no/file", "No such file"));
  EXPECT_THAT(ErrorOf([&] { Output(work.Path("")); }), Mentions("Is a directory"));
  EXPECT_THAT(ErrorOf([&] { Output("gzip |"); }), Mentions("'|' in front"));
  EXPECT_THAT(ErrorOf([&] { Output("ark:x"); }), Mentions("names a table"));
  EXPECT_THAT(ErrorOf([&] { WriteText("/dev/full", "x"); }), Mentions("/dev/full", "No space left"));
}

TEST(Input, SaysWhatAFileAppearsToBe) {
  const Workspace work;
  const auto error = [&](std::string_view content) { return ErrorOf([&] { ReadMatrix(work.Write("m", content)); }); };
  EXPECT_THAT(error(""), Mentions("/m:", "empty"));
  EXPECT_THAT(error("\x1f\x8b\x08"), Mentions("gzip"));
  EXPECT_THAT(error("version https://git-lfs.github.com/spec/v1\n"), Mentions("Git LFS"));
  EXPECT_THAT(error("\xff\xfe["), Mentions("UTF-16"));
  EXPECT_THAT(error(std::string("\0B<Nnet3> \r\nnode\r\n", 18)), Mentions("newline conversion"));
  EXPECT_THAT(error(std::string("\0BFM ", 5) + std::string(20, '\0')), Mentions("damaged at byte 5", "zero bytes"));
  EXPECT_THAT(ErrorOf([] { OpenInput("sox a.flac -t wav -"); }), Mentions("must end with '|'"));
  EXPECT_THAT(ErrorOf([] { OpenInput("\"a.wav\""); }), Mentions("quotes"));
}

TEST(Input, OffsetsAndRanges) {
  const Workspace work;
  const std::string path = work.Write("m", "key [ 1 2\n3 4\n5 6 ]") + ":4";
  EXPECT_EQ(ReadMatrix(path + "[1:5,1:1]"), Matrix(2, 1, {4, 6}));
  EXPECT_EQ(ReadMatrix(path + "[:,0:0]"), Matrix(3, 1, {1, 3, 5}));
  EXPECT_THAT(ErrorOf([&] { ReadMatrix(path + "[1:6]"); }), Mentions("1:6", "3 rows"));
  EXPECT_THAT(ErrorOf([&] { ReadMatrix(path + "[:,0:2]"); }), Mentions("0:2", "2 columns"));
  EXPECT_THAT(ErrorOf([&] { ReadMatrix(path + "[2:1]"); }), Mentions("not a range"));
}

}  // namespace
}  // namespace doppio::testing
