#include "io/gzip.h"

#include <zlib.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "io/file.h"

namespace doppio::io {
namespace {

// zlib passes a file that is not gzipped through as it is.
class GzipSource final : public ByteSource {
 public:
  explicit GzipSource(const std::string& path) : path_(path), file_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!file_) Fail(SystemKind(), "cannot open {}: {}", path, SystemReason());
  }

  size_t Read(char* buffer, size_t size) override {
    const size_t count = gzfread(buffer, 1, size, file_.get());
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) Fail(SystemKind(), "cannot read {}: {}", path_, SystemReason());
    if (status != Z_OK) Fail("{}: the gzipped data is {}", path_, status == Z_BUF_ERROR ? "truncated" : "damaged");
    return count;
  }

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
};

}  // namespace

ByteReader OpenPlainOrGzipped(const std::string& rxfilename) {
  if (std::error_code error; rxfilename == "-" || !std::filesystem::is_regular_file(rxfilename, error))
    return OpenInput(rxfilename);
  return {std::make_unique<GzipSource>(rxfilename), Printable(rxfilename, 2000)};
}

}  // namespace doppio::io
