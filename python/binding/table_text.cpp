// Delimited text: where its rows end, and a copy of it with other numbers in some cells.
// Rows and quotes are those of pandas, which reads the numbers. A blank as the delimiter stands
// for any run of blanks and tabs.
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <complex>
#include <cstdint>
#include <format>
#include <stdexcept>

#include "binding.hpp"

namespace unbraid::binding {
namespace {

/// In place of a number of decimals: leave the cell, or write the digits that give the value back.
constexpr std::int8_t kKeep = -2;
constexpr std::int8_t kExact = -1;

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }

struct Cell {
  std::string_view content;  ///< Without quotes and padding.
  bool is_quoted = false;
};

class Cursor {
 public:
  Cursor(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {
    for (const char c : {'\n', '\r', delimiter, delimiter == ' ' ? '\t' : delimiter}) {
      ends_cell_[static_cast<unsigned char>(c)] = true;
    }
  }

  [[nodiscard]] std::size_t position() const { return at_; }
  [[nodiscard]] bool is_done() const { return at_ == text_.size(); }
  [[nodiscard]] bool is_inside_quotes() const { return is_inside_quotes_; }

  /// Calls `visit(column, cell)` along a row and moves to the next. Returns the number of cells.
  template <class Visit>
  std::int64_t row(const Visit& visit) {
    std::int64_t count = 0;
    while (true) {
      while (!is_done() && (text_[at_] == ' ' || (delimiter_ == ' ' && text_[at_] == '\t'))) ++at_;
      if (delimiter_ == ' ' && (is_done() || is_line_end(text_[at_]))) break;
      visit(count++, cell());
      if (is_done() || is_line_end(text_[at_])) break;
      ++at_;
    }
    skip_line_end();
    return count;
  }

  /// `row` without the cells. A line with no quote needs no walk.
  std::int64_t skip_row() {
    if (next_newline_ <= at_) next_newline_ = std::min(text_.find('\n', at_), text_.size());
    std::string_view line = text_.substr(at_, next_newline_ - at_);
    line = line.substr(0, line.find('\r'));
    if (delimiter_ == ' ' || line.contains('"')) return row([](std::int64_t, const Cell&) {});
    at_ += line.size();
    skip_line_end();
    unsigned count = 1;
    for (const char c : line) count += c == delimiter_ ? 1 : 0;
    return count;
  }

 private:
  Cell cell() {
    Cell found{.content = {}, .is_quoted = !is_done() && text_[at_] == '"'};
    std::size_t first = at_;
    std::size_t last = 0;
    if (found.is_quoted) {
      ++first;
      last = text_.find('"', first);
      while (last < text_.size() - 1 && text_[last + 1] == '"') last = text_.find('"', last + 2);
      is_inside_quotes_ = last == std::string_view::npos;
      at_ = last = std::min(last, text_.size());
    }
    std::size_t end = at_;
    while (end < text_.size() && !ends_cell_[static_cast<unsigned char>(text_[end])]) ++end;
    at_ = end;
    if (!found.is_quoted) last = end;
    while (first < last && is_blank(text_[first])) ++first;
    while (first < last && is_blank(text_[last - 1])) --last;
    found.content = {text_.data() + first, last - first};
    return found;
  }

  void skip_line_end() {
    if (!is_done() && text_[at_] == '\r') ++at_;
    if (!is_done() && text_[at_] == '\n') ++at_;
  }

  std::string_view text_;
  char delimiter_;
  std::array<bool, 256> ends_cell_{};
  std::size_t at_ = 0;
  std::size_t next_newline_ = 0;
  bool is_inside_quotes_ = false;
};

/// Spells numbers as a table does. A result lasts until the next call.
class Speller {
 public:
  explicit Speller(char decimal_mark) : mark_(decimal_mark) {}

  std::string_view operator()(double value, int decimals, std::string_view replaced) {
    const auto exponent = std::ranges::find_if(replaced, [](char c) { return (c | 0x20) == 'e'; });
    if (decimals != kExact && exponent != replaced.end()) {
      const auto own = exponent - std::find(replaced.begin(), exponent, mark_) - 1;
      const auto digits = static_cast<int>(std::clamp<std::ptrdiff_t>(own, 6, 30));
      char* last = std::to_chars(begin(), end(), value, std::chars_format::scientific, digits).ptr;
      std::replace(begin(), last, 'e', *exponent);
      return with_mark(last);
    }
    if (decimals == kExact && value == std::rint(value)) decimals = 0;
    if (decimals >= 0 && std::cmp_less(decimals, kPowersOfTen.size())) {
      const double units = std::rint(value * kPowersOfTen[static_cast<std::size_t>(decimals)]);
      if (std::abs(units) < 0x1p53) return fixed(units, decimals);
    }
    return with_mark(std::to_chars(begin(), end(), value).ptr);
  }

  std::string_view operator()(std::complex<double> value, int, std::string_view replaced) {
    const char unit = replaced.contains('i') ? 'i' : 'j';
    return with_mark(replaced.starts_with('(')
                         ? std::format_to(begin(), "({}{:+}{})", value.real(), value.imag(), unit)
                         : std::format_to(begin(), "{}{:+}{}", value.real(), value.imag(), unit));
  }

 private:
  /// All that a double holds exactly.
  static constexpr auto kPowersOfTen = [] {
    std::array<double, 23> powers{1};
    for (std::size_t k = 1; k < powers.size(); ++k) powers[k] = 10 * powers[k - 1];
    return powers;
  }();

  /// A whole number of last places. Four times as fast as `to_chars` with a precision.
  std::string_view fixed(double units, int decimals) {
    auto digits = static_cast<std::uint64_t>(std::abs(units));
    char* first = end();
    const auto next_digit = [&] {
      *--first = static_cast<char>('0' + (digits % 10));
      digits /= 10;
    };
    for (int k = 0; k < decimals; ++k) next_digit();
    if (decimals > 0) *--first = mark_;
    next_digit();
    while (digits > 0) next_digit();
    if (units < 0) *--first = '-';
    return {first, end()};
  }

  std::string_view with_mark(char* last) {
    if (mark_ != '.') std::replace(begin(), last, '.', mark_);
    return {begin(), last};
  }

  char* begin() { return buffer_.data(); }
  char* end() { return buffer_.data() + buffer_.size(); }

  char mark_;
  std::array<char, 64> buffer_{};
};

template <class Value, std::size_t Axes>
using Input = nb::ndarray<const Value, nb::ndim<Axes>, nb::device::cpu>;
using Integers = Eigen::Matrix<std::int64_t, Eigen::Dynamic, 1>;

/// The end of each whole row, and its number of cells. Unless the text `is_all` there is, its last
/// row may go on.
std::pair<Integers, Integers> table_rows(const nb::bytes& bytes, char delimiter, bool is_all) {
  const std::string_view text(bytes.c_str(), bytes.size());
  std::vector<std::int64_t> ends;
  std::vector<std::int64_t> counts;
  for (Cursor cursor(text, delimiter); !cursor.is_done();) {
    const std::int64_t count = cursor.skip_row();
    if (cursor.is_inside_quotes() || (cursor.is_done() && !is_all)) break;
    ends.push_back(static_cast<std::int64_t>(cursor.position()));
    counts.push_back(count);
  }
  return {Integers::Map(ends.data(), std::ssize(ends)),
          Integers::Map(counts.data(), std::ssize(counts))};
}

/// The text with `values(i, j)` in row `rows(i)` and column `columns(j)`. Both must rise.
template <class Value>
nb::bytes splice_table(const nb::bytes& bytes, char delimiter, char decimal_mark,
                       const Input<std::int64_t, 1>& rows, const Input<std::int64_t, 1>& columns,
                       const Input<Value, 2>& values, const Input<std::int8_t, 2>& decimals) {
  if (values.shape(0) != rows.size() || values.shape(1) != columns.size() ||
      decimals.shape(0) != rows.size() || decimals.shape(1) != columns.size()) {
    throw std::invalid_argument("a value and its decimals are needed for each row and column");
  }
  const std::string_view text(bytes.c_str(), bytes.size());
  const std::string result = without_gil([&] {
    const auto column_at = columns.view();
    const auto value_at = values.view();
    const auto decimals_at = decimals.view();
    const std::size_t width = columns.size();
    std::string out;
    out.reserve(text.size() + (text.size() / 2));
    Cursor cursor(text, delimiter);
    Speller spell(decimal_mark);
    const char* copied = text.data();
    std::int64_t row = 0;
    for (std::size_t i = 0; i < rows.size(); ++i, ++row) {
      for (; row < rows(i); ++row) cursor.skip_row();
      std::size_t j = 0;
      cursor.row([&](std::int64_t column, const Cell& cell) {
        if (j == width || column != column_at(j)) return;
        if (decimals_at(i, j) != kKeep) {
          const bool needs_quotes = decimal_mark == delimiter && !cell.is_quoted;
          out.append(copied, cell.content.data());
          if (needs_quotes) out += '"';
          out += spell(value_at(i, j), decimals_at(i, j), cell.content);
          if (needs_quotes) out += '"';
          copied = cell.content.data() + cell.content.size();
        }
        ++j;
      });
      for (; j < width; ++j) {
        if (decimals_at(i, j) == kKeep) continue;
        throw std::invalid_argument("a row of the table ends before the cell of a new value");
      }
    }
    out.append(copied, text.data() + text.size());
    return out;
  });
  return nb::bytes(result.data(), result.size());
}

}  // namespace

void bind_table_text(nb::module_& m) {
  m.attr("KEEP_CELL") = int{kKeep};
  m.attr("EXACT_CELL") = int{kExact};
  m.def("table_rows", &table_rows, "text"_a, "delimiter"_a, "is_all"_a);
  const auto define_splice = [&](auto function) {
    m.def("splice_table", function, "text"_a, "delimiter"_a, "decimal_mark"_a, "rows"_a,
          "columns"_a, "values"_a.noconvert(), "decimals"_a);
  };
  define_splice(&splice_table<double>);
  define_splice(&splice_table<std::complex<double>>);
}

}  // namespace unbraid::binding
