#include "base/foreign-content.h"

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace doppio {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kUtf16 = "the file is UTF-16; save it as UTF-8";
constexpr std::string_view kUtf32 = "the file is UTF-32; save it as UTF-8";

struct Signature {
  std::string_view magic;
  std::string_view description;
};

constexpr std::array kSignatures{
    Signature{"\x1F\x8B", "it is compressed with gzip; unpack it, or name a table or model as 'gunzip -c FILE |'"},
    Signature{"\xFD\x37zXZ", "it is compressed with xz; unpack it, or name a table or model as 'xz -dc FILE |'"},
    Signature{"\x28\xB5\x2F\xFD",
              "it is compressed with zstd; unpack it, or name a table or model as 'zstd -dc FILE |'"},
    Signature{"BZh91AY&SY", "it is compressed with bzip2; unpack it, or name a table or model as 'bzip2 -dc FILE |'"},
    Signature{"PK\x03\x04", "it is a zip archive"},
    Signature{"\x93NUMPY", "it is a NumPy file"},
    Signature{"version https://git-lfs", "it is a Git LFS pointer, not the file itself; run 'git lfs pull'"},
    Signature{"\xFF\xFE\0\0"sv, kUtf32},
    Signature{"\xFF\xFE", kUtf16},
    Signature{"\xFE\xFF", kUtf16},
};

// Without its byte order mark, UTF-16 shows by the zero byte beside each ASCII character.
bool IsWideAscii(std::string_view start) {
  constexpr size_t kEnough = 16;
  if (start.size() < kEnough) return false;
  const size_t low = start[0] == '\0' ? 1 : 0;
  for (size_t i = 0; i < kEnough; i += 2) {
    const char c = start[i + low];
    if (start[i + 1 - low] != '\0' || !(IsSpace(c) || (c > ' ' && c < 0x7F))) return false;
  }
  return true;
}

}  // namespace

void RefuseForeignContent(std::string_view start) {
  for (const Signature& signature : kSignatures) {
    if (start.starts_with(signature.magic)) Fail("{}", signature.description);
  }
  if (IsWideAscii(start)) Fail("{}", kUtf16);
}

}  // namespace doppio
