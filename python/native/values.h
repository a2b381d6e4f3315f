// The plain values that cross between C++ and the package's Python classes.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <filesystem>
#include <memory>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "audio/wave.h"
#include "data/data-dir.h"
#include "recognizer/engine/result.h"

namespace doppio::python {

// A str. Bytes that are not UTF-8 are kept as surrogates, as in Python's file names.
struct Text {
  std::string bytes;
};

template <typename T, size_t kRank>
using ArrayIn = nanobind::ndarray<const T, nanobind::ndim<kRank>, nanobind::c_contig, nanobind::device::cpu>;
template <typename T>
using ArrayOut = nanobind::ndarray<nanobind::numpy, T>;

// A file, or samples on the 16-bit scale, as [sample][channel], with their rate.
using Audio = std::variant<std::filesystem::path, std::tuple<ArrayIn<float, 2>, int32_t>>;

// The text, the start, the end and the confidence of each.
using Words = std::vector<std::tuple<Text, double, double, float>>;

// The words, the cost, the alternatives with their costs, and the speaker's vector.
using ResultTuple = std::tuple<Words, double, std::vector<std::tuple<Words, double>>, std::vector<float>>;

Words ToTuples(const std::vector<recognizer::Word>& words);
std::vector<recognizer::Word> FromTuples(const Words& words);
ResultTuple ToTuple(const recognizer::Result& result);

// The audio must outlive the result.
data::Utterance UtteranceOf(const Audio& audio);

// All of it, in one channel.
audio::Wave ReadMixed(const Audio& audio);

// These take over the memory, and need the GIL.
template <typename T>
ArrayOut<T> ToArray(std::vector<T> values) {
  auto* owned = new std::vector<T>(std::move(values));
  const nanobind::capsule owner(owned, [](void* kept) noexcept { delete static_cast<std::vector<T>*>(kept); });
  return {owned->data(), {owned->size()}, owner};
}

template <typename T>
ArrayOut<T> ToArray(BasicMatrix<T> values) {
  auto* owned = new BasicMatrix<T>(std::move(values));
  const nanobind::capsule owner(owned, [](void* kept) noexcept { delete static_cast<BasicMatrix<T>*>(kept); });
  return {owned->data(), {static_cast<size_t>(owned->rows()), static_cast<size_t>(owned->cols())}, owner};
}

// It is an Error if a matrix cannot have so many rows or columns.
int32_t CheckedExtent(size_t extent);

template <typename T>
std::vector<T> Copied(const ArrayIn<T, 1>& array) {
  return {array.data(), array.data() + array.size()};
}

template <typename T>
BasicMatrix<T> Copied(const ArrayIn<T, 2>& array) {
  return {CheckedExtent(array.shape(0)), CheckedExtent(array.shape(1)),
          std::vector<T>(array.data(), array.data() + array.size())};
}

}  // namespace doppio::python

template <>
struct nanobind::detail::type_caster<doppio::python::Text> {
  NB_TYPE_CASTER(doppio::python::Text, const_name("str"))

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const object encoded = steal(PyUnicode_AsEncodedString(source.ptr(), "utf-8", "surrogateescape"));
    if (!encoded.is_valid()) {
      PyErr_Clear();
      return false;
    }
    value.bytes.assign(PyBytes_AsString(encoded.ptr()), PyBytes_Size(encoded.ptr()));
    return true;
  }

  static handle from_cpp(const doppio::python::Text& text, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_DecodeUTF8(text.bytes.data(), std::ssize(text.bytes), "surrogateescape");
  }
};
