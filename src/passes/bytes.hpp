// Plain descriptions as bytes and back, for another process of the same build.
//
// A type is written as it lies in memory, unless it is a matrix, a list, or has a member `fields`
// that ties its parts.
#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <tuple>
#include <unbraid/types.hpp>

#include "numeric/require.hpp"

namespace unbraid {

class ByteWriter {
 public:
  template <class Value>
  void put(const Value& value) {
    if constexpr (requires { value.fields(); }) {
      std::apply([this](const auto&... field) { (put(field), ...); }, value.fields());
    } else if constexpr (requires { value.cols(); }) {
      put(value.rows());
      put(value.cols());
      append(value.data(), value.size() * sizeof(*value.data()));
    } else if constexpr (requires { value.capacity(); }) {
      put(value.size());
      for (const auto& item : value) put(item);
    } else {
      static_assert(std::is_trivially_copyable_v<Value>);
      append(&value, sizeof value);
    }
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  void append(const void* data, std::size_t size) {
    if (size > 0) bytes_.append(static_cast<const char*>(data), size);
  }

  std::string bytes_;
};

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : bytes_(bytes) {}

  template <class Value>
  [[nodiscard]] Value take() {
    Value value{};
    fill(value);
    return value;
  }

  [[nodiscard]] std::string_view rest() const { return bytes_; }

 private:
  template <class Value>
  void fill(Value& value) {
    if constexpr (requires { value.fields(); }) {
      std::apply([this](auto&... field) { (fill(field), ...); }, value.fields());
    } else if constexpr (requires { value.cols(); }) {
      const auto rows = take<Index>();
      value.resize(rows, take<Index>());
      copy_to(value.data(), value.size() * sizeof(*value.data()));
    } else if constexpr (requires { value.capacity(); }) {
      value.resize(take<std::size_t>());
      for (auto& item : value) fill(item);
    } else {
      copy_to(&value, sizeof value);
    }
  }

  void copy_to(void* out, std::size_t size) {
    require(size <= bytes_.size(), "the recipe of the pass is cut short");
    if (size > 0) std::memcpy(out, bytes_.data(), size);
    bytes_.remove_prefix(size);
  }

  std::string_view bytes_;
};

}  // namespace unbraid
