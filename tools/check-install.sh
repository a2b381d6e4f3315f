#!/usr/bin/env bash
# Installs a build in a scratch folder and moves it. There it runs tools and a recipe's set-up, compiles each header
# by itself, and builds and runs the examples.
#
# usage: tools/check-install.sh <build folder>
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake --install "$1" --prefix "$scratch/first" >/dev/null
cp "$scratch/first/lib/vosk/libvosk.so" "$scratch"
[[ $(ldd "$scratch/libvosk.so") == *first/lib/libdoppio.so* ]]
mv "$scratch/first" "$scratch/moved"
cd "$scratch"
unset DOPPIO_BIN

(
  # shellcheck source=/dev/null
  . moved/share/doppio/egs/fsdd/s5/path.sh
  [[ $(realpath "$(command -v nnet3-fit)") == "$(realpath moved/bin/doppio)" ]]
  printf 'A a\nB b\n' >lexicon.txt
  prepare-lang --print-args=false lexicon.txt lang 2>/dev/null
  test -s lang/L.fst
)
mkdir headers
for header in $(cd moved/include/doppio && find . -name '*.h' -printf '%P\n'); do
  echo "#include \"$header\"" >"headers/${header//\//-}.cc"
done
cat >headers/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(Headers CXX)
find_package(Doppio REQUIRED)
file(GLOB sources *.cc)
add_library(headers OBJECT ${sources})
target_link_libraries(headers PRIVATE Doppio::doppio)
END
cmake -S headers -B headers/build -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved" >/dev/null
cmake --build headers/build >/dev/null || cmake --build headers/build
echo "Each of the $(find headers -maxdepth 1 -name '*.cc' | wc -l) installed headers compiles by itself"

cmake -S moved/share/doppio/examples/own-component -B example -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved" >/dev/null
cmake --build example >/dev/null || cmake --build example
example/train-with-swish 2>/dev/null | grep -E 'SwishComponent|log-likelihood'
read -ra c_flags <<<"$(PKG_CONFIG_PATH=moved/lib/pkgconfig pkg-config --cflags --libs doppio)"
cc -std=c99 -pedantic -Wall -Wextra -Werror moved/share/doppio/examples/c/listen.c -o listen "${c_flags[@]}"
[[ $(./listen nowhere 16000 2>&1) == *nowhere* ]]
[[ $(ldd moved/lib/vosk/libvosk.so) == *moved/lib/vosk/../libdoppio.so* ]]
echo "The installed tree works"
